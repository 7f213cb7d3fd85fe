/* syscalls.c: count system calls, their failures, and the bytes that they read and write.
 *
 * A call is counted before it is made, since it may not come back. Its number waits in the site's word for the
 * result, which leaves room for a signal handler's own calls in between. */
#include "common/functions.h"
#include "common/system_calls.h"

#include <inttypes.h>
#include <linux/net.h>
#include <string.h>
#include <sys/socket.h>

typedef struct {
    uint64_t key; /* the site's id above the call's number */
    uint64_t calls, errors, bytes_read, bytes_written;
    uint64_t flow;
    char name[32];
} Tally;

#include "common/tallies.h"

enum { GREATEST_ERRNO = 4095 };

/* What a call's result says of the bytes that it has moved. */
enum {
    READS = 1,
    WRITES = 2,
    IN_MESSAGES = 4, /* it counts messages, and the second argument lists their lengths */
    MULTIPLEXED = 8, /* the first argument chooses the call, and the second points to that one's arguments */
};

/* By name, since each target has only some of them. */
static const struct {
    const char *name;
    unsigned flow, in_socketcall;
} movers[] = {
    {"read", .flow = READS},
    {"pread64", .flow = READS},
    {"readv", .flow = READS},
    {"preadv", .flow = READS},
    {"preadv2", .flow = READS},
    {"recv", READS, SYS_RECV},
    {"recvfrom", READS, SYS_RECVFROM},
    {"recvmsg", READS, SYS_RECVMSG},
    {"recvmmsg", READS | IN_MESSAGES, SYS_RECVMMSG},
    {"recvmmsg_time64", .flow = READS | IN_MESSAGES},
    {"write", .flow = WRITES},
    {"pwrite64", .flow = WRITES},
    {"writev", .flow = WRITES},
    {"pwritev", .flow = WRITES},
    {"pwritev2", .flow = WRITES},
    {"send", WRITES, SYS_SEND},
    {"sendto", WRITES, SYS_SENDTO},
    {"sendmsg", WRITES, SYS_SENDMSG},
    {"sendmmsg", WRITES | IN_MESSAGES, SYS_SENDMMSG},
    {"sendfile", .flow = READS | WRITES},
    {"sendfile64", .flow = READS | WRITES},
    {"splice", .flow = READS | WRITES},
    {"tee", .flow = READS | WRITES},
    {"copy_file_range", .flow = READS | WRITES},
    {"socketcall", .flow = MULTIPLEXED},
};

enum { MOVER_COUNT = sizeof movers / sizeof *movers };

static unsigned flow_of(const char *name)
{
    for (size_t i = 0; i < MOVER_COUNT; i++)
        if (strlen(name) == strlen(movers[i].name) && memcmp(name, movers[i].name, strlen(name)) == 0)
            return movers[i].flow;
    return 0;
}

static unsigned flow_in_socketcall(uintptr_t call)
{
    for (size_t i = 0; i < MOVER_COUNT; i++)
        if (movers[i].in_socketcall == call)
            return movers[i].flow;
    return 0;
}

static uint64_t bytes_in_messages(uintptr_t messages, size_t count)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned length = 0;
        inlay_read(&length, messages + i * sizeof(struct mmsghdr) + offsetof(struct mmsghdr, msg_len), sizeof length);
        bytes += length;
    }
    return bytes;
}

static void add_bytes(Tally *tally, size_t result, uintptr_t first, uintptr_t second)
{
    uint64_t flow = tally->flow;
    if (flow == MULTIPLEXED) {
        flow = flow_in_socketcall(first);
        inlay_read(&second, second + sizeof second, sizeof second);
    }
    uint64_t bytes = flow & IN_MESSAGES ? bytes_in_messages(second, result) : result;
    tally->bytes_read += flow & READS ? bytes : 0;
    tally->bytes_written += flow & WRITES ? bytes : 0;
}

INLAY_PROBE(note_call, uint64_t site, uint32_t number)
{
    uint64_t key = site << 32 | number;
    Tally *tally = tally_of(key);
    if (tally->calls++ == 0) {
        const char *name = system_call_name(number);
        memcpy(tally->name, name, strlen(name) + 1);
        tally->flow = flow_of(name);
    }
    *inlay_site_word(site) = key;
}

/* A new thread or process comes back with 0 from a call that it did not make. The kernel keeps the arguments'
 * registers, except where the first has the result. */
INLAY_PROBE(note_result, uint64_t site, intptr_t result, uintptr_t first, uintptr_t second)
{
    uint64_t key = *inlay_site_word(site);
    if (result < 0 && result >= -GREATEST_ERRNO)
        tally_of(key)->errors++;
    else if (result > 0)
        add_bytes(tally_of(key), (size_t)result, first, second);
}

static void instrument_block(InlayBlock block)
{
    InlayInstruction last = last_instruction(block);
    if (inlay_class(last) != INLAY_SYSTEM_CALL)
        return;
    InlayValue site = inlay_site_id(inlay_site(last));
    inlay_call(inlay_before(last), note_call, site, inlay_system_number());
    inlay_call(inlay_after(last), note_result, site, inlay_result(), inlay_system_argument(0),
               inlay_system_argument(1));
}

static InlayTable *by_name;
static InlayMetric calls, errors, bytes_read, bytes_written;
static bool has_calls;

static void start(void)
{
    by_name = inlay_table("syscall", "each system call, by name",
                          (const InlayColumn[]){{"syscall", INLAY_COLUMN_TEXT},
                                                {"number", INLAY_COLUMN_NUMBER},
                                                {"calls", INLAY_COLUMN_COST},
                                                {"errors", INLAY_COLUMN_COUNT},
                                                {"bytes_read", INLAY_COLUMN_COUNT},
                                                {"bytes_written", INLAY_COLUMN_COUNT},
                                                {0}});
    calls = inlay_metric("syscalls", INLAY_SUM);
    errors = inlay_metric("errors", INLAY_SUM);
    bytes_read = inlay_metric("bytes_read", INLAY_SUM);
    bytes_written = inlay_metric("bytes_written", INLAY_SUM);
}

static void add_tally(const InlayThread *thread, const Tally *tally)
{
    uint32_t number = (uint32_t)tally->key;
    char name[sizeof tally->name];
    if (*tally->name)
        (void)snprintf(name, sizeof name, "%.*s", (int)sizeof name - 1, tally->name);
    else
        (void)snprintf(name, sizeof name, "syscall_%" PRIu32, number);
    INLAY_ROW(by_name, {.text = name}, {number}, {tally->calls}, {tally->errors}, {tally->bytes_read},
              {tally->bytes_written});

    InlayPlace place = inlay_find_site(thread, tally->key >> 32)->place;
    inlay_add(calls, thread, place, tally->calls);
    inlay_add(errors, thread, place, tally->errors);
    inlay_add(bytes_read, thread, place, tally->bytes_read);
    inlay_add(bytes_written, thread, place, tally->bytes_written);
    has_calls = true;
}

static void add_thread(InlayThread *thread)
{
    KeptWalk walk = walk_tallies(thread);
    for (const Tally *tally; (tally = next_kept(&walk));)
        if (tally->calls)
            add_tally(thread, tally);
}

static void finish(void)
{
    if (!has_calls)
        inlay_note("No system call was seen. A rewritten program makes them in libc: rewrite that too, or use "
                   "`inlay run`.");
}

INLAY_TOOL(syscalls, .summary = "count system calls, their errors and their bytes", .block = instrument_block,
           .start = start, .thread_end = add_thread, .finish = finish);
