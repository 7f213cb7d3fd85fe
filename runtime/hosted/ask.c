/* ask.c: talk to the supervisor. If it dies, every question is answered no, so the program never hangs. */
#include "runtime/hosted/hosted.h"

#include "abi/store.h"

#include <linux/futex.h>
#include <linux/time.h>

enum { SPINS = 2000, PAUSE_NANOSECONDS = 1000 * 1000 };

static bool is_supervised(const Session *session)
{
    return __atomic_load_n(&session->lifeline[0], __ATOMIC_ACQUIRE) & FUTEX_TID_MASK;
}

static void ring(uint32_t *bell, const uint32_t *is_asleep)
{
    __atomic_fetch_add(bell, 1, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(is_asleep, __ATOMIC_SEQ_CST))
        SYSTEM(SYS_futex, bell, FUTEX_WAKE, 1);
}

bool ring_consumer(void)
{
    StoreHeader *store = (StoreHeader *)the_process()->store;
    ring(&store->bell, &store->is_asleep);
    return is_supervised(the_process()->session) && __atomic_load_n(&store->has_consumer, __ATOMIC_ACQUIRE);
}

/* The owner is named at once, so that the supervisor can take the mailbox back if the thread is killed. */
static Mailbox *claim_mailbox(Session *session, int32_t tid)
{
    while (is_supervised(session)) {
        for (Mailbox *box = session->boxes; box < session->boxes + MAILBOXES; box++) {
            uint32_t expected = BOX_FREE;
            if (!__atomic_compare_exchange_n(&box->state, &expected, BOX_CLAIMED, false, __ATOMIC_ACQUIRE,
                                             __ATOMIC_RELAXED))
                continue;
            __atomic_store_n(&box->tid, tid, __ATOMIC_RELEASE);
            uint32_t used = session->boxes_used, needed = (uint32_t)(box - session->boxes) + 1;
            while (used < needed && !__atomic_compare_exchange_n(&session->boxes_used, &used, needed, false,
                                                                 __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
                ;
            return box;
        }
        SYSTEM(SYS_nanosleep, &(struct timespec){.tv_nsec = PAUSE_NANOSECONDS});
    }
    return NULL;
}

Mailbox *open_mailbox(Question question)
{
    const Process *process = the_process();
    Mailbox *box = claim_mailbox(process->session, process->is_elsewhere ? 0 : (int32_t)SYSTEM(SYS_gettid));
    if (!box)
        return NULL;
    box->pid = process->is_elsewhere ? 0 : (int32_t)SYSTEM(SYS_getpid);
    box->question = question;
    box->process = process->number;
    return box;
}

bool ask(Mailbox *box)
{
    Session *session = the_process()->session;
    __atomic_store_n(&box->state, BOX_ASKING, __ATOMIC_RELEASE);
    ring(&session->doorbell, &session->is_asleep);
    for (int spins = 0; __atomic_load_n(&box->state, __ATOMIC_ACQUIRE) != BOX_ANSWERED; spins++) {
        if (!is_supervised(session))
            return false;
        if (spins < SPINS && !session->is_asleep)
            __builtin_ia32_pause();
        else
            SYSTEM(SYS_futex, &box->state, FUTEX_WAIT, BOX_ASKING, PATIENCE);
    }
    return box->is_granted;
}

void close_mailbox(Mailbox *box)
{
    if (!box)
        return;
    box->tid = 0;
    __atomic_store_n(&box->state, BOX_FREE, __ATOMIC_RELEASE);
}

long open_supervisors_file(int descriptor, int flags)
{
    Text path;
    text_cut(&path, 0);
    text_add(&path, the_process()->session->descriptors);
    text_add_number(&path, (uint64_t)descriptor);
    return open_file(path.bytes, flags);
}

/* This needs no descriptor, which the program may by now be unable to open: a shared mapping can be mapped again at
 * a greater length. */
uintptr_t map_part(const void *first_page, uint64_t offset, uint64_t size, uintptr_t address)
{
    long whole = SYSTEM(SYS_mremap, first_page, 0, offset + size, MREMAP_MAYMOVE);
    if (whole < 0)
        return 0;
    if (!address)
        address = map_aside(size, PROT_NONE);
    long moved = address
                     ? SYSTEM(SYS_mremap, (uintptr_t)whole + offset, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, address)
                     : -1;
    SYSTEM(SYS_munmap, whole, offset + (moved < 0 ? size : 0));
    return moved < 0 ? 0 : address;
}
