/* syscalls.c: count system calls, their failures, and the bytes that they read and write.
 *
 * A call is counted before it is made, since it may not come back. Its number waits in the site's word for the
 * result, which leaves room for a signal handler's own calls in between. */
#include "common/functions.h"
#include "common/system_calls.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    uint64_t key; /* the site's id above the call's number */
    uint64_t calls, errors, bytes_read, bytes_written;
    char name[32];
} Tally;

#include "common/tallies.h"

enum { GREATEST_ERRNO = 4095 };

static bool copies_between_files(uint32_t number)
{
    return number == SYS_sendfile || number == SYS_splice || number == SYS_copy_file_range;
}

static bool reads_bytes(uint32_t number)
{
    return number == SYS_read || number == SYS_pread64 || number == SYS_readv || number == SYS_preadv ||
           number == SYS_preadv2 || number == SYS_recvfrom || number == SYS_recvmsg || copies_between_files(number);
}

static bool writes_bytes(uint32_t number)
{
    return number == SYS_write || number == SYS_pwrite64 || number == SYS_writev || number == SYS_pwritev ||
           number == SYS_pwritev2 || number == SYS_sendto || number == SYS_sendmsg || copies_between_files(number);
}

INLAY_PROBE(note_call, uint64_t site, uint32_t number)
{
    uint64_t key = site << 32 | number;
    Tally *tally = tally_of(key);
    if (tally->calls++ == 0) {
        const char *name = system_call_name(number);
        memcpy(tally->name, name, strlen(name) + 1);
    }
    *inlay_site_word(site) = key;
}

/* A new thread or process comes back with 0 from a call that it did not make. */
INLAY_PROBE(note_result, uint64_t site, intptr_t result)
{
    uint64_t key = *inlay_site_word(site);
    if (result < 0 && result >= -GREATEST_ERRNO) {
        tally_of(key)->errors++;
    } else if (result > 0) {
        Tally *tally = tally_of(key);
        tally->bytes_read += reads_bytes((uint32_t)key) ? (uint64_t)result : 0;
        tally->bytes_written += writes_bytes((uint32_t)key) ? (uint64_t)result : 0;
    }
}

static void instrument_block(InlayBlock block)
{
    InlayInstruction last = last_instruction(block);
    if (inlay_class(last) != INLAY_SYSTEM_CALL)
        return;
    InlayValue site = inlay_site_id(inlay_site(last));
    inlay_call(inlay_before(last), note_call, site, inlay_system_number());
    inlay_call(inlay_after(last), note_result, site, inlay_result());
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
