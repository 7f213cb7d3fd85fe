/* consume.c: give the driver what a rewritten program left, one thread after another.
 *
 * The file does not say where the program called exec. But modules get new numbers then, and every thread has counters
 * for the first module of its own program, so that number tells the programs apart. */
#include "tool/consume.h"

#include "abi/record_codec.h"
#include "tool/apart.h"
#include "tool/driver.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A CHUNK_THREAD, and the chunks that belong to it. */
typedef VEC(const ChunkHeader *) ThreadChunks;
typedef VEC(Slice) Blocks;

typedef struct {
    Arena arena;
    const ProfileRun *run;
    VEC(ThreadChunks) threads;
    /* For each thread number: its latest among `threads` plus one, its latest ring, and its program's layout. */
    uint32_t latest[PROFILE_MAX_THREADS];
    const ChunkHeader *rings[PROFILE_MAX_THREADS];
    ProcessLayout *layouts[PROFILE_MAX_THREADS];
} Replay;

static _Noreturn void stop_at_damage(const Replay *replay, const char *cause)
{
    Error err;
    profile_damaged(&err, replay->run->path, cause);
    apart_fail(&err);
}

static const ChunkHeader *in_file(const ProfileChunk *chunk)
{
    return (const ChunkHeader *)chunk->payload.data - 1;
}

static void add_modules(const Replay *replay, const Profile *profile)
{
    for (uint32_t number = 0; number < replay->run->module_count; number++) {
        uint32_t index = replay->run->modules[number];
        if (index && !places_add_module(number, profile->modules.items[index - 1].encoded))
            stop_at_damage(replay, "a module's sites cannot be decoded");
    }
}

static void add_layouts(Replay *replay)
{
    ProcessLayout **by_first_module = ARENA_NEW(&replay->arena, ProcessLayout *, PROFILE_MAX_MODULES);
    VEC_EACH (chunk, replay->run->tool_chunks) {
        const ChunkHeader *header = &chunk->header;
        if (header->kind != CHUNK_COUNTERS)
            continue;
        ProcessLayout **layout = &replay->layouts[header->thread], **first = &by_first_module[header->module];
        if (!*layout)
            *layout = *first = *first ? *first : layout_new(NULL);
        layout_add_counters(*layout, header->module, header->address);
        layout_add_module(*layout, header->module, header->base, header->extent);
    }
}

static void sort_into_threads(Replay *replay)
{
    VEC_EACH (chunk, replay->run->tool_chunks) {
        const ChunkHeader *header = &chunk->header;
        if (header->kind == CHUNK_COUNTERS)
            continue;
        if (header->thread >= PROFILE_MAX_THREADS || (header->kind != CHUNK_THREAD && !replay->latest[header->thread]))
            stop_at_damage(replay, "some of a tool's records belong to no thread");
        if (header->kind == CHUNK_THREAD) {
            VEC_PUSH(&replay->arena, replay->threads, (ThreadChunks){0});
            replay->latest[header->thread] = (uint32_t)replay->threads.count;
        }
        VEC_PUSH(&replay->arena, replay->threads.items[replay->latest[header->thread] - 1], in_file(chunk));
    }
}

/* Gives the word before the block, which is 0 after the last. */
static uint32_t next_block(const Replay *replay, Reader *stream, Slice *block)
{
    uint32_t head = (uint32_t)get_uint(stream, sizeof head), size = head & ~STREAM_THREAD;
    *block = (Slice){get_slice(stream, align_up(size, sizeof head)).data, size};
    if (head && stream->failed)
        stop_at_damage(replay, "a tool's records cannot be decoded");
    return head;
}

static const ChunkHeader *unpack_chunk(const Replay *replay, Arena *arena, Reader *in)
{
    enum { WORD = sizeof(uint32_t), LARGEST = 4 << 20 };
    uint64_t size = get_uint(in, WORD), done = 0;
    bool is_sound = size >= PROFILE_PAGE && size <= LARGEST;
    uint8_t *chunk = is_sound ? arena_alloc(arena, 1, size + _Alignof(ProbeThread)) : NULL;
    chunk = (uint8_t *)align_up((uintptr_t)chunk, _Alignof(ProbeThread));
    while (is_sound && done < size) {
        done += WORD * get_uint(in, WORD);
        Slice words = get_slice(in, WORD * get_uint(in, WORD));
        is_sound = !in->failed && done + words.size <= size;
        if (is_sound)
            memcpy(chunk + done, words.data, words.size);
        done += words.size;
    }
    if (!is_sound || ((const ChunkHeader *)chunk)->size != size)
        stop_at_damage(replay, "a thread's variables cannot be decoded");
    return (const ChunkHeader *)chunk;
}

static void replay_thread(Replay *replay, uint32_t number, const ThreadChunks *chunks, const Blocks *blocks)
{
    static RecordCodec codec;
    static RecordSpace records;
    ProcessLayout **layout = &replay->layouts[number];
    *layout = *layout ? *layout : layout_new(NULL);
    DrivenThread *thread = chunks->count ? driver_add_thread(chunks->items[0], *layout, replay->run->pid) : NULL;
    if (!thread)
        stop_at_damage(replay, "a thread's variables are not those of its tool");
    VEC_EACH (chunk, *chunks)
        if ((*chunk)->kind == CHUNK_KEPT)
            driver_add_chunk(thread, *chunk);
    if (replay->rings[number])
        driver_add_chunk(thread, replay->rings[number]);
    VEC_EACH (block, *blocks) {
        const uint32_t *end = decode_records(&codec, block->data, block->size, records, COUNT_OF(records));
        if (!end)
            stop_at_damage(replay, "a tool's records cannot be decoded");
        driver_give_records(thread, records, (size_t)(end - records) * sizeof *records);
    }
    if (blocks->count == thread->probes->produced) /* else the buffer has just become the last block */
        driver_give_unfinished(thread, 0);
    driver_end_thread(thread);
}

static void replay_packed_thread(Replay *replay, uint32_t number, Slice packed, const Blocks *blocks)
{
    Arena scratch = {0};
    ThreadChunks chunks = {0};
    for (Reader in = reader_of(packed); reader_left(&in);) {
        const ChunkHeader *chunk = unpack_chunk(replay, &scratch, &in);
        VEC_PUSH(&scratch, chunks, chunk);
    }
    replay_thread(replay, number, &chunks, blocks);
    arena_free(&scratch);
}

/* The chunks hold the last of the threads that used them, and their streams the others. */
static void replay_users(Replay *replay, const ThreadChunks *chunks)
{
    uint32_t number = chunks->items[0]->thread, packed = 0;
    Blocks blocks = {0};
    VEC_EACH (chunk, *chunks) {
        if ((*chunk)->kind == CHUNK_RING)
            replay->rings[number] = *chunk;
        if ((*chunk)->kind != CHUNK_STREAM)
            continue;
        Reader stream = reader_of((Slice){(const uint8_t *)(*chunk + 1), (*chunk)->payload_size});
        Slice block;
        for (uint32_t head; (head = next_block(replay, &stream, &block));) {
            if (!(head & STREAM_THREAD)) {
                VEC_PUSH(&replay->arena, blocks, block);
                continue;
            }
            replay_packed_thread(replay, number, block, &blocks);
            blocks.count = 0;
            packed++;
        }
    }
    if (packed <= chunks->items[0]->thread_reuse) /* else they were being cleared */
        replay_thread(replay, number, chunks, &blocks);
}

static _Noreturn void replay_run(const Profile *profile, const ProfileRun *run, const char *request)
{
    static Replay replay;
    Tool tool;
    Error err;
    replay.run = run;
    if (!tool_load_again(&replay.arena, tool_of_run(profile, run), request, &tool, &err))
        apart_fail(&err);
    if (!tool.probes)
        stop_at_damage(&replay, "it has records, and its tool makes none");
    add_modules(&replay, profile);
    add_layouts(&replay);
    sort_into_threads(&replay);
    driver_start(&tool, run->path);
    VEC_EACH (chunks, replay.threads)
        replay_users(&replay, chunks);
    VEC_EACH (chunk, run->tool_chunks)
        if (chunk->header.kind == CHUNK_COUNTERS)
            driver_count(chunk->header.thread, chunk->header.module, (const uint64_t *)chunk->payload.data);
    driver_finish();
}

bool consume_run(Arena *arena, const Profile *profile, const ProfileRun *run, const char *request, Slice *results,
                 Error *err)
{
    *results = (Slice){0};
    if (run->is_tree || !run->tool_chunks.count || !tool_of_run(profile, run))
        return true;
    int ends[2];
    (void)fflush(NULL);
    pid_t child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (child < 0)
        return fail(err, "cannot start a process: %s; raise the limits that `ulimit -a` shows", strerror(errno));
    if (child == 0) {
        close(ends[0]);
        apart_begin(ends[1]);
        replay_run(profile, run, request);
    }
    close(ends[1]);
    Buffer payload = {.arena = arena};
    uint32_t kind = message_receive(ends[0], true, &payload);
    close(ends[0]);
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    *results = buffer_slice(&payload);
    if (apart_outcome(kind, *results, err))
        return true;
    bool names_file = has_prefix(err->message, run->path) && err->message[strlen(run->path)] == ':';
    return !names_file && fail(err, "%s: %s", run->path, arena_printf(arena, "%s", err->message));
}
