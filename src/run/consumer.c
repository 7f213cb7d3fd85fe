/* consumer.c: the process that runs a tool's results part beside the program, and empties the threads' rings.
 *
 * It is apart from the supervisor, so that records flow while a module is translated and a tool's crash harms nothing.
 * A thread's last buffer is read in place once the thread is known to have ended, however that came about. */
#include "run/server.h"
#include "tool/driver.h"
#include "tool/output.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { NAP_NANOSECONDS = 100 * 1000 * 1000, NANOSECONDS = 1000000000 };

/* A chunk in the store. */
typedef struct MappedChunk {
    struct MappedChunk *next;
    void *memory;
    uint64_t offset, size;
} MappedChunk;

typedef struct {
    DrivenThread *driven;
    MappedChunk *chunks;
    pid_t pid, tid;
    uint32_t consumed, produced; /* the second as it was last seen */
    bool has_ended;              /* so too */
} LiveThread;

typedef struct {
    uint32_t thread, module;
    uint64_t offset;
} Counters;

typedef struct {
    Arena arena;
    int socket, store, profile;
    bool is_interim; /* this is a fork, and the program's side must not notice it */
    Buffer message;
    VEC(ProcessLayout *) layouts; /* by the supervisor's numbers for processes */
    VEC(LiveThread) threads;      /* in the order of their starts; one without `driven` has ended */
    VEC(Counters) counters;
    Keys counter_keys;
    uint64_t last_census;
} Consumer;

static void *map_or_fail(int file, uint64_t offset, uint64_t size, int protection)
{
    void *memory = mmap(NULL, size, protection, MAP_SHARED, file, (off_t)offset);
    if (memory != MAP_FAILED)
        return memory;
    Error err;
    error_set(&err, "the tool's records cannot be mapped: %s; raise the limits that `ulimit -a` shows",
              strerror(errno));
    apart_fail(&err);
}

static void release_buffer(LiveThread *thread)
{
    ProbeThread *probes = (ProbeThread *)thread->driven->probes;
    __atomic_store_n(&probes->consumed, thread->consumed, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&probes->is_waiting, __ATOMIC_SEQ_CST) &&
        __atomic_load_n(&probes->produced, __ATOMIC_RELAXED) - thread->consumed <= RING_BUFFERS / 2)
        syscall(SYS_futex, &probes->consumed, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static void look_at(LiveThread *thread)
{
    const ProbeThread *probes = thread->driven->probes;
    thread->has_ended = __atomic_load_n(&probes->has_ended, __ATOMIC_ACQUIRE);
    thread->produced = __atomic_load_n(&probes->produced, __ATOMIC_ACQUIRE);
}

/* Gives whether there was anything to take. */
static bool drain(const Consumer *consumer, LiveThread *thread)
{
    DrivenThread *driven = thread->driven;
    uint32_t full = thread->produced - thread->consumed;
    if (!driven->ring || full > RING_BUFFERS)
        return false;
    while (thread->consumed != thread->produced) {
        uint32_t index = thread->consumed++ % RING_BUFFERS;
        driver_give_buffer(driven, index, driven->probes->filled_sizes[index], false);
        if (!consumer->is_interim)
            release_buffer(thread);
    }
    return full;
}

static void free_chunks(const Consumer *consumer, MappedChunk *chunk)
{
    for (MappedChunk *next; chunk; chunk = next) {
        next = chunk->next;
        munmap(chunk->memory, chunk->size);
        Notice freed = {.offset = chunk->offset, chunk->size};
        if (fallocate(consumer->store, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)chunk->offset,
                      (off_t)chunk->size) == 0)
            message_offer(consumer->socket, NOTICE_FREED, SLICE_OF(freed));
        free(chunk);
    }
}

static void deliver_rest(const Consumer *consumer, LiveThread *thread)
{
    look_at(thread);
    drain(consumer, thread);
    driver_give_unfinished(thread->driven, thread->produced % RING_BUFFERS);
    driver_end_thread(thread->driven);
    thread->driven = NULL;
}

static void end_thread(const Consumer *consumer, LiveThread *thread)
{
    deliver_rest(consumer, thread);
    free_chunks(consumer, thread->chunks);
}

static ProcessLayout *layout_of(const Consumer *consumer, uint32_t process)
{
    return process < consumer->layouts.count ? consumer->layouts.items[process] : NULL;
}

static void add_process(Consumer *consumer, const Notice *notice)
{
    ProcessLayout *layout = layout_new(layout_of(consumer, notice->parent));
    while (consumer->layouts.count <= notice->process)
        VEC_PUSH(&consumer->arena, consumer->layouts, NULL);
    consumer->layouts.items[notice->process] = layout;
}

/* A thread has ended if another gets its number, or its id, as after exec. */
static LiveThread *add_thread(Consumer *consumer, const Notice *notice, const ChunkHeader *chunk)
{
    const ProcessLayout *layout = layout_of(consumer, notice->process);
    VEC_EACH (thread, consumer->threads)
        if (thread->driven &&
            (thread->driven->shown.number == notice->thread || (thread->tid && thread->tid == notice->tid)))
            end_thread(consumer, thread);
    DrivenThread *driven = layout ? driver_add_thread(chunk, layout, (uint32_t)notice->pid) : NULL;
    if (!driven)
        return NULL;
    VEC_PUSH(&consumer->arena, consumer->threads, (LiveThread){driven, .pid = notice->pid, notice->tid});
    return &VEC_LAST(consumer->threads);
}

static LiveThread *find_thread(const Consumer *consumer, uint32_t number)
{
    VEC_EACH (thread, consumer->threads)
        if (thread->driven && thread->driven->shown.number == number)
            return thread;
    return NULL;
}

static void add_chunk(Consumer *consumer, const Notice *notice)
{
    ChunkHeader *header = map_or_fail(consumer->store, notice->offset, notice->size, PROT_READ | PROT_WRITE);
    const ChunkHeader *wanted = (const ChunkHeader *)(notice + 1);
    memcpy(header, wanted, offsetof(ChunkHeader, address)); /* the program fills that in */
    LiveThread *thread =
        wanted->kind == CHUNK_THREAD ? add_thread(consumer, notice, header) : find_thread(consumer, notice->thread);
    MappedChunk *chunk = thread ? malloc(sizeof *chunk) : NULL;
    if (!chunk)
        return;
    *chunk = (MappedChunk){thread->chunks, header, notice->offset, notice->size};
    thread->chunks = chunk;
    if (wanted->kind != CHUNK_THREAD)
        driver_add_chunk(thread->driven, header);
}

static void add_counters(Consumer *consumer, const Notice *notice)
{
    ProcessLayout *layout = layout_of(consumer, notice->process);
    if (layout)
        layout_add_counters(layout, notice->module, notice->address);
    if (key_number(&consumer->arena, &consumer->counter_keys, KEY_OF(notice->offset)) == consumer->counters.count)
        VEC_PUSH(&consumer->arena, consumer->counters, (Counters){notice->thread, notice->module, notice->offset});
}

static void add_sites(const Consumer *consumer, const Notice *notice)
{
    Slice encoded = {(const uint8_t *)(notice + 1), consumer->message.size - sizeof *notice};
    places_add_sites(notice->module, (uint32_t)notice->offset, encoded, notice->origin);
}

static void add_module(const Consumer *consumer, const Notice *notice)
{
    const ChunkHeader *chunk = map_or_fail(consumer->profile, notice->offset, sizeof *chunk + notice->size, PROT_READ);
    places_add_module(notice->module, (Slice){(const uint8_t *)(chunk + 1), notice->size});
}

static _Noreturn void finish(const Consumer *consumer)
{
    VEC_EACH (thread, consumer->threads)
        if (thread->driven)
            deliver_rest(consumer, thread);
    const uint8_t *profile =
        map_or_fail(consumer->profile, 0, (uint64_t)lseek(consumer->profile, 0, SEEK_END), PROT_READ);
    VEC_EACH (counters, consumer->counters)
        driver_count(counters->thread, counters->module,
                     (const uint64_t *)(profile + counters->offset + sizeof(ChunkHeader)));
    driver_finish();
}

/* A fork finishes as if all had ended now. This process goes on, but the user's streams are no longer its to hold. */
static void send_interim(Consumer *consumer)
{
    (void)fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        consumer->is_interim = true;
        apart_begin(consumer->socket);
        tool_output_branch();
        inlay_note(
            "Some processes outlived the program. The results will have all of their work once they have ended.");
        finish(consumer);
    }
    int status;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) != child || status != 0) {
        tool_output_abandon();
        _exit(EXIT_FAILURE);
    }
    silence_streams(STDIN_FILENO, STDERR_FILENO);
}

static void read_notices(Consumer *consumer)
{
    for (uint32_t kind; (kind = message_receive(consumer->socket, false, &consumer->message)) != MESSAGE_NONE_YET;) {
        const Notice *notice = (const Notice *)consumer->message.data;
        switch (kind) {
        case NOTICE_MODULE:
            add_module(consumer, notice);
            break;
        case NOTICE_POOL:
            places_add_pool(notice->module, POOL_COUNTERS, POOL_COUNTERS);
            break;
        case NOTICE_SITES:
            add_sites(consumer, notice);
            break;
        case NOTICE_PROCESS:
            add_process(consumer, notice);
            break;
        case NOTICE_LOADED:
            if (layout_of(consumer, notice->process))
                layout_add_module(layout_of(consumer, notice->process), notice->module, notice->address, notice->size);
            break;
        case NOTICE_COUNTERS:
            add_counters(consumer, notice);
            break;
        case NOTICE_CHUNK:
            add_chunk(consumer, notice);
            break;
        case NOTICE_INTERIM:
            send_interim(consumer);
            break;
        case NOTICE_END:
            finish(consumer);
        default:
            tool_output_abandon();
            _exit(EXIT_FAILURE);
        }
    }
}

static bool is_time_for_census(Consumer *consumer)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    uint64_t now = (uint64_t)time.tv_sec * NANOSECONDS + (uint64_t)time.tv_nsec;
    if (now - consumer->last_census < NAP_NANOSECONDS)
        return false;
    consumer->last_census = now;
    return true;
}

/* Only a thread that exits by itself says so. The others are looked for from time to time. */
static void look_at_all(Consumer *consumer)
{
    bool takes_census = is_time_for_census(consumer);
    size_t kept = 0;
    VEC_EACH (thread, consumer->threads) {
        if (!thread->driven)
            continue;
        look_at(thread);
        if (takes_census && thread->tid && tgkill(thread->pid, thread->tid, 0) != 0 && errno == ESRCH)
            thread->has_ended = true;
        consumer->threads.items[kept++] = *thread;
    }
    consumer->threads.count = kept;
}

/* Gives whether there was any work. The rings are looked at before the notices are read, which then explain all that
 * was seen. */
static bool take_round(Consumer *consumer)
{
    look_at_all(consumer);
    size_t known = consumer->threads.count;
    read_notices(consumer);
    bool has_worked = known != consumer->threads.count;
    VEC_EACH (thread, consumer->threads) {
        if (thread->driven && thread->has_ended)
            end_thread(consumer, thread);
        else if (thread->driven)
            has_worked |= drain(consumer, thread);
    }
    return has_worked;
}

static void nap(StoreHeader *store, uint32_t last_rung)
{
    __atomic_store_n(&store->is_asleep, true, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &store->bell, FUTEX_WAIT, last_rung, &(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL, 0);
    __atomic_store_n(&store->is_asleep, false, __ATOMIC_SEQ_CST);
}

_Noreturn void consume(const RunOptions *options, SessionFile session, const ProfileWriter *writer, int socket)
{
    Consumer consumer = {.socket = socket, session.store, writer->descriptor};
    consumer.message.arena = &consumer.arena;
    int kept[] = {STDOUT_FILENO, STDERR_FILENO, socket, session.store, writer->descriptor};
    leave_terminal("inlay-tool", kept, COUNT_OF(kept));
    (void)signal(SIGCHLD, SIG_DFL);
    apart_begin(socket);
    driver_start(options->tool, options->profile_path);
    for (;;) {
        uint32_t rung = __atomic_load_n(&session.store_header->bell, __ATOMIC_ACQUIRE);
        if (!take_round(&consumer))
            nap(session.store_header, rung);
    }
}
