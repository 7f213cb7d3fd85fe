/* feed.c: the supervisor's side of a tool's results: hand out the store, tell the consumer, and keep what it sends.
 *
 * The store is a file in memory. What an ended thread had there is used again, so it grows only with the threads that
 * are alive at once. The socket is short, so a consumer that is behind holds the supervisor back, and so the program.
 */
#include "profile/results.h"
#include "run/server.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The profile's last results are those that count. */
static void say_in_profile(Server *server, const char *note)
{
    Arena scratch = {0};
    Results results = {.arena = &scratch};
    results_note(&results, note);
    writer_add_results(server->writer, results_encode(&scratch, &results));
    arena_free(&scratch);
}

void start_feed(Server *server)
{
    server->feed.message.arena = &server->arena;
    if (server->feed.socket >= 0)
        say_in_profile(server,
                       "The tool's results are not here: the program is still running, or inlay-server was killed.");
}

static void note_tool_failure(Server *server, const Error *err)
{
    Feed *feed = &server->feed;
    if (!feed->failure)
        feed->failure = arena_printf(&server->arena, "%s", err->message);
    __atomic_fetch_or(&server->writer->header->lost, PROFILE_LOST_EVENT, __ATOMIC_RELAXED);
    if (feed->socket < 0)
        return;
    __atomic_store_n(&server->session.store_header->has_consumer, false, __ATOMIC_SEQ_CST);
    say_in_profile(server, arena_printf(&server->arena, "There are no results: %s.", feed->failure));
    close(feed->socket);
    feed->socket = -1;
}

bool check_tool(Server *server)
{
    Error err;
    (void)fflush(stdout);
    if (tool_is_sound(&err))
        return true;
    note_tool_failure(server, &err);
    return false;
}

/* Gives whether the message was the consumer's outcome. */
static bool take_message(Server *server, uint32_t kind)
{
    Feed *feed = &server->feed;
    Error err;
    if (kind == NOTICE_FREED) {
        const Notice *freed = (const Notice *)feed->message.data;
        VEC_PUSH(&server->arena, feed->free, (Span){freed->offset, freed->size});
    } else if (apart_outcome(kind, buffer_slice(&feed->message), &err)) {
        writer_add_results(server->writer, buffer_slice(&feed->message));
    } else {
        note_tool_failure(server, &err);
    }
    return kind != NOTICE_FREED;
}

static void listen_to_consumer(Server *server, bool until_outcome)
{
    Feed *feed = &server->feed;
    for (uint32_t kind; feed->socket >= 0;)
        if ((kind = message_receive(feed->socket, until_outcome, &feed->message)) == MESSAGE_NONE_YET ||
            take_message(server, kind))
            return;
}

void tend_consumer(Server *server)
{
    listen_to_consumer(server, false);
}

static void ring_consumer(StoreHeader *store)
{
    __atomic_fetch_add(&store->bell, 1, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&store->is_asleep, __ATOMIC_SEQ_CST))
        syscall(SYS_futex, &store->bell, FUTEX_WAKE, 1, NULL, NULL, 0);
}

void tell_consumer(Server *server, NoticeKind kind, Notice notice, Slice rest)
{
    if (server->feed.socket >= 0 && message_send(server->feed.socket, kind, SLICE_OF(notice), rest))
        ring_consumer(server->session.store_header);
}

void collect_results(Server *server, NoticeKind request)
{
    tell_consumer(server, request, (Notice){0}, (Slice){0});
    listen_to_consumer(server, true);
}

/* Or 0. */
static uint64_t find_room(Server *server, uint64_t size)
{
    Feed *feed = &server->feed;
    for (size_t i = feed->free.count; i--;) {
        Span found = feed->free.items[i];
        if (found.size == size) {
            feed->free.items[i] = feed->free.items[--feed->free.count];
            return found.start;
        }
    }
    if (!resize_memory_file(server->session.store, PROFILE_PAGE + feed->store_used + size))
        return 0;
    feed->store_used += size;
    return PROFILE_PAGE + feed->store_used - size;
}

bool answer_tool_chunk(Server *server, Mailbox *box)
{
    ChunkHeader chunk = {box->flags, .size = box->size, box->size - sizeof chunk, box->thread, (uint32_t)box->tid};
    if (server->feed.socket < 0 || chunk.thread >= server->seats.count || !chunk.size || chunk.size % PROFILE_PAGE ||
        chunk.size > INT64_MAX / 2 || chunk.kind < CHUNK_THREAD || chunk.kind > CHUNK_RING)
        return false;
    uint64_t offset = box->offset = find_room(server, chunk.size);
    if (!offset)
        return false;
    Notice notice = {box->process, .thread = chunk.thread, .pid = box->pid, box->tid, .offset = offset, chunk.size};
    tell_consumer(server, NOTICE_CHUNK, notice, SLICE_OF(chunk));
    return true;
}
