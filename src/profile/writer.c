/* writer.c: append a chunk whole, and only then move the header's `end` past it.
 *
 * Zeros are written rather than left as holes: a store to a hole is SIGBUS when the disk is full, and written pages are
 * quicker to map than those from fallocate. The log's chunks stay mapped, so a record costs no system call. */
#include "profile/writer.h"
#include "profile/claim.h"
#include "profile/map_streams.h"
#include "profile/processor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { LARGEST_USUAL_LOG_CHUNK = 256 * 1024, PIECES_AT_ONCE = 256, NANOSECONDS = 1000000000 };

typedef struct {
    const char *program;
    NativeReason reason;
    int64_t *times; /* in the file */
} Native;

typedef struct WriterState {
    Arena arena;
    Claim claim;
    Buffer record;            /* the payload that is being put together */
    VEC(Slice) log_chunks;    /* their mappings */
    uint8_t *log_next;        /* where the next record goes */
    size_t log_room;          /* in the latest chunk */
    VEC(int64_t *) processes; /* in the file: how many each stands for */
    VEC(Native) natives;
} WriterState;

/* Notes the loss, with errno as its cause. */
static void lose(ProfileWriter *writer, uint32_t what)
{
    if (!writer->failure)
        writer->failure = errno;
    writer->header->failure = (uint32_t)writer->failure;
    __atomic_fetch_or(&writer->header->lost, what, __ATOMIC_RELAXED);
}

/* A write beyond the limit would raise SIGXFSZ. */
static bool is_within_size_limit(uint64_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

/* Writes `head`, `body` and then zeros, `size` bytes in all. */
static bool write_padded(int file, uint64_t offset, Slice head, Slice body, uint64_t size)
{
    static uint8_t zeros[PROFILE_PAGE];
    if (!is_within_size_limit(offset + size))
        return false;
    for (uint64_t done = 0; done < size;) {
        struct iovec pieces[PIECES_AT_ONCE];
        int count = 0;
        for (uint64_t at = done; at < size && count < PIECES_AT_ONCE; at += pieces[count++].iov_len) {
            if (at < head.size)
                pieces[count] = (struct iovec){(void *)(head.data + at), head.size - at};
            else if (at < head.size + body.size)
                pieces[count] = (struct iovec){(void *)(body.data + (at - head.size)), head.size + body.size - at};
            else
                pieces[count] = (struct iovec){zeros, PROFILE_PAGE - at % PROFILE_PAGE};
        }
        ssize_t written = pwritev(file, pieces, count, (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (uint64_t)written : 0;
    }
    return true;
}

/* The payload is `contents` and then zeros. Gives the chunk's offset, or 0. */
static uint64_t append_chunk(ProfileWriter *writer, ChunkHeader chunk, Slice contents, uint32_t loss)
{
    uint64_t offset = writer->header->end;
    chunk.size = align_up(sizeof chunk + chunk.payload_size, PROFILE_PAGE);
    if (!write_padded(writer->descriptor, offset, (Slice){(void *)&chunk, sizeof chunk}, contents, chunk.size)) {
        lose(writer, loss);
        (void)!ftruncate(writer->descriptor, (off_t)offset); /* the program may need the space */
        return 0;
    }
    __atomic_store_n(&writer->header->end, offset + chunk.size, __ATOMIC_RELEASE);
    return offset;
}

static void *map_shared(int file, uint64_t offset, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)offset);
    return memory == MAP_FAILED ? NULL : memory;
}

/* Chunks double in size, so that a short run has one page of log and a long one few chunks. */
static bool extend_log(ProfileWriter *writer, size_t wanted, uint32_t loss)
{
    WriterState *state = writer->state;
    size_t size = state->log_chunks.count ? 2 * VEC_LAST(state->log_chunks).size : PROFILE_PAGE;
    if (size > LARGEST_USUAL_LOG_CHUNK)
        size = LARGEST_USUAL_LOG_CHUNK;
    if (size < sizeof(ChunkHeader) + wanted)
        size = align_up(sizeof(ChunkHeader) + wanted, PROFILE_PAGE);
    ChunkHeader chunk = {.kind = CHUNK_RECORDS, .payload_size = size - sizeof chunk};
    uint64_t offset = append_chunk(writer, chunk, (Slice){0}, loss);
    uint8_t *memory = offset ? map_shared(writer->descriptor, offset, size) : NULL;
    if (!memory) {
        lose(writer, loss);
        return false;
    }
    VEC_PUSH(&state->arena, state->log_chunks, (Slice){memory, size});
    state->log_next = memory + sizeof chunk;
    state->log_room = chunk.payload_size;
    return true;
}

static Buffer *start_record(ProfileWriter *writer)
{
    writer->state->record.size = 0;
    return &writer->state->record;
}

/* Gives the payload's place in the file, or NULL. */
static void *publish_record(ProfileWriter *writer, RecordKind kind, uint32_t loss)
{
    WriterState *state = writer->state;
    size_t size = sizeof(RecordHeader) + state->record.size, padded = align_up(size, RECORD_ALIGNMENT);
    if (padded > state->log_room && !extend_log(writer, padded, loss))
        return NULL;
    RecordHeader *header = (RecordHeader *)state->log_next;
    header->kind = kind;
    memcpy(header + 1, state->record.data, state->record.size);
    __atomic_store_n(&header->size, (uint32_t)size, __ATOMIC_RELEASE);
    state->log_next += padded;
    state->log_room -= padded;
    return header + 1;
}

static Slice first_arguments(Slice command)
{
    return (Slice){command.data, command.size < PROFILE_COMMAND_SIZE ? command.size : PROFILE_COMMAND_SIZE};
}

static bool write_header(ProfileWriter *writer, Slice command)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    ProfileHeader header = {.version = PROFILE_VERSION,
                            .end = PROFILE_PAGE,
                            .created = (uint64_t)now.tv_sec * NANOSECONDS + (uint64_t)now.tv_nsec,
                            .pid = (uint32_t)getpid(),
                            .parent_pid = (uint32_t)getppid()};
    memcpy(header.magic, PROFILE_MAGIC, sizeof header.magic);
    header.command_size = (uint32_t)first_arguments(command).size;
    if (command.data)
        memcpy(header.command, command.data, header.command_size);
    if (write_padded(writer->descriptor, 0, (Slice){(void *)&header, sizeof header}, (Slice){0}, PROFILE_PAGE))
        writer->header = map_shared(writer->descriptor, 0, PROFILE_PAGE);
    if (!writer->header)
        writer->failure = errno;
    return writer->header;
}

static bool describe_run(ProfileWriter *writer, RecordKind kind, const char *processor, bool is_repeatable)
{
    Buffer *out = start_record(writer);
    put_string(out, processor);
    put_uleb(out, is_repeatable);
    return publish_record(writer, kind, PROFILE_LOST_EVENT);
}

static WriterState *new_state(void)
{
    Arena arena = {0};
    WriterState *state = ARENA_NEW(&arena, WriterState, 1);
    *state = (WriterState){.arena = arena, .record.arena = &state->arena};
    return state;
}

bool writer_open_in(ProfileWriter *writer, int descriptor, Slice command)
{
    *writer = (ProfileWriter){.state = new_state(), .descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0)};
    return write_header(writer, command) && describe_run(writer, RECORD_RUN, "", false);
}

bool writer_open(ProfileWriter *writer, const char *path, char *const *command, bool is_repeatable, Error *err)
{
    WriterState *state = new_state();
    bool is_claimed = claim_take(&state->claim, &state->arena, path, err);
    *writer = (ProfileWriter){.descriptor = state->claim.descriptor, .state = state};
    Buffer arguments = {.arena = &state->arena};
    for (; *command && arguments.size < PROFILE_COMMAND_SIZE; command++)
        put_string(&arguments, *command);
    if (is_claimed && write_header(writer, buffer_slice(&arguments)) &&
        describe_run(writer, RECORD_RUN, processor_name(&state->arena), is_repeatable))
        return true;
    if (is_claimed) {
        error_set(err, "%s: cannot write the profile: %s; make room, or name a file elsewhere with -o", path,
                  strerror(writer->failure));
        claim_drop_new(&state->claim);
    }
    writer_close(writer);
    return false;
}

static bool explain_loss(const ProfileWriter *writer, bool has_run, Error *err)
{
    WriterState *state = writer->state;
    const Claim *claim = &state->claim;
    int failure = (int)writer->header->failure; /* a fork of this process may have met it */
    const char *cause = strerror(failure), *remedy = "make room and run again";
    if (failure == EOVERFLOW) {
        cause = "the run had more than one profile can hold";
        remedy = "measure a smaller part of the run";
    } else if (!failure) {
        cause = "inlay-server ended early, or a process could not map its counters";
        remedy = "check the limits on memory and run again";
    }
    return fail(err, "%s: the profile %s: %s; %s%s", claim->path ? claim->path : "/dev/null",
                has_run ? "is incomplete" : "could not be written", cause, remedy,
                claim->earlier ? arena_printf(&state->arena, " (the earlier profile is kept as %s)", claim->earlier)
                               : "");
}

bool writer_settle(ProfileWriter *writer, bool has_run, Error *err)
{
    Claim *claim = &writer->state->claim;
    bool is_whole = !__atomic_load_n(&writer->header->lost, __ATOMIC_RELAXED);
    if (!has_run)
        claim_drop_new(claim);
    else if (is_whole)
        claim_drop_earlier(claim);
    else
        claim_keep_both(claim);
    return is_whole || explain_loss(writer, has_run, err);
}

void writer_close(ProfileWriter *writer)
{
    VEC_EACH (chunk, writer->state->log_chunks)
        munmap((void *)chunk->data, chunk->size);
    if (writer->header)
        munmap(writer->header, PROFILE_PAGE);
    if (writer->descriptor >= 0)
        close(writer->descriptor);
    Arena arena = writer->state->arena; /* the state lies in it */
    arena_free(&arena);
    *writer = (ProfileWriter){.descriptor = -1};
}

/* Also refuses NO_NUMBER, so that whatever belongs to a lost thing is lost too. */
static bool is_below(ProfileWriter *writer, uint32_t number, size_t limit, uint32_t loss)
{
    if (number >= limit) {
        errno = EOVERFLOW;
        lose(writer, loss);
    }
    return number < limit;
}

uint32_t writer_add_module(ProfileWriter *writer, Slice map)
{
    ChunkHeader chunk = {.kind = CHUNK_MODULE, .module = writer->header->module_count, .payload_size = map.size};
    bool is_added = is_below(writer, chunk.module, PROFILE_MAX_MODULES, PROFILE_LOST_MODULE) &&
                    append_chunk(writer, chunk, map, PROFILE_LOST_MODULE);
    return is_added ? writer->header->module_count++ : NO_NUMBER;
}

uint32_t writer_add_pool(ProfileWriter *writer, const char *tool, uint32_t capacity)
{
    Buffer *out = start_record(writer);
    put_uleb(out, writer->header->module_count);
    put_uleb(out, capacity);
    put_string(out, tool);
    bool is_added = is_below(writer, writer->header->module_count, PROFILE_MAX_MODULES, PROFILE_LOST_MODULE) &&
                    publish_record(writer, RECORD_POOL, PROFILE_LOST_MODULE);
    return is_added ? writer->header->module_count++ : NO_NUMBER;
}

uint32_t writer_add_process(ProfileWriter *writer, const ProfileProcess *process)
{
    WriterState *state = writer->state;
    Buffer *out = start_record(writer);
    put_uint(out, process->count, sizeof(int64_t));
    put_uleb(out, process->pid);
    put_uleb(out, process->parent_pid);
    put_string(out, process->program);
    put_sized(out, first_arguments(process->command));
    if (process->rank != NO_RANK)
        put_uleb(out, process->rank);
    int64_t *count = publish_record(writer, RECORD_PROCESS, PROFILE_LOST_THREAD);
    if (!count)
        return NO_NUMBER;
    VEC_PUSH(&state->arena, state->processes, count);
    return (uint32_t)state->processes.count - 1;
}

uint32_t writer_add_thread(ProfileWriter *writer, uint32_t process, uint32_t tid, uint32_t reuse)
{
    Buffer *out = start_record(writer);
    put_uleb(out, process);
    put_uleb(out, tid);
    if (reuse)
        put_uleb(out, reuse);
    bool is_added = is_below(writer, process, writer->state->processes.count, PROFILE_LOST_THREAD) &&
                    is_below(writer, writer->header->thread_count, PROFILE_MAX_THREADS, PROFILE_LOST_THREAD) &&
                    publish_record(writer, RECORD_THREAD, PROFILE_LOST_THREAD);
    return is_added ? writer->header->thread_count++ : NO_NUMBER;
}

void writer_reuse_process(ProfileWriter *writer, uint32_t process)
{
    if (process < writer->state->processes.count)
        ++*writer->state->processes.items[process];
}

uint64_t writer_add_counters(ProfileWriter *writer, uint32_t module, uint32_t thread, uint32_t tid, uint64_t count)
{
    ChunkHeader chunk = {CHUNK_COUNTERS, module, .payload_size = count * sizeof(uint64_t), thread, tid};
    bool has_owners = is_below(writer, module, writer->header->module_count, PROFILE_LOST_MODULE) &&
                      is_below(writer, thread, writer->header->thread_count, PROFILE_LOST_THREAD);
    return has_owners ? append_chunk(writer, chunk, (Slice){0}, PROFILE_LOST_THREAD) : 0;
}

uint64_t writer_add_events(ProfileWriter *writer, uint64_t size)
{
    ChunkHeader chunk = {.kind = CHUNK_EVENTS, .payload_size = size - sizeof chunk};
    return append_chunk(writer, chunk, (Slice){0}, PROFILE_LOST_EVENT);
}

bool writer_add_results(ProfileWriter *writer, Slice encoded)
{
    ChunkHeader chunk = {.kind = CHUNK_RESULTS, .payload_size = encoded.size};
    return append_chunk(writer, chunk, encoded, PROFILE_LOST_EVENT);
}

bool writer_add_fragment(ProfileWriter *writer, const Fragment *fragment)
{
    Buffer *out = start_record(writer);
    put_uleb(out, fragment->pool);
    put_uleb(out, fragment->first_counter);
    put_uleb(out, fragment->first_event);
    put_uleb(out, fragment->size);
    put_uleb(out, fragment->base);
    put_uleb(out, fragment->region_count);
    for (size_t i = 0; i < fragment->region_count; i++) {
        const MapRegion *region = &fragment->regions[i];
        put_sleb(out, (int64_t)(region->address - fragment->base));
        put_uleb(out, region->counter_count);
        put_string(out, region->name ? region->name : "");
        put_sized(out, region->graph);
    }
    if (fragment->origin.module_plus_one) {
        put_uleb(out, fragment->origin.module_plus_one);
        put_uleb(out, fragment->origin.bias);
    }
    return is_below(writer, fragment->pool, writer->header->module_count, PROFILE_LOST_MODULE) &&
           publish_record(writer, RECORD_FRAGMENT, PROFILE_LOST_MODULE);
}

void writer_add_native(ProfileWriter *writer, const char *program, NativeReason reason, int64_t times)
{
    WriterState *state = writer->state;
    VEC_EACH (native, state->natives) {
        if (native->reason == reason && strcmp(native->program, program) == 0) {
            *native->times += times;
            return;
        }
    }
    Buffer *out = start_record(writer);
    put_uint(out, (uint64_t)times, sizeof(int64_t));
    put_uleb(out, reason);
    put_string(out, program);
    int64_t *count = publish_record(writer, RECORD_NATIVE, PROFILE_LOST_EVENT);
    if (count)
        VEC_PUSH(&state->arena, state->natives, (Native){arena_printf(&state->arena, "%s", program), reason, count});
}

static Buffer *start_code_record(ProfileWriter *writer, CodeNumber code)
{
    Buffer *out = start_record(writer);
    put_uleb(out, code.module);
    put_uleb(out, code.fragment);
    return out;
}

void writer_add_solved(ProfileWriter *writer, CodeNumber code, uint32_t thread, Slice frame)
{
    Buffer *out = start_code_record(writer, code);
    put_uleb(out, thread);
    put_sized(out, frame);
    publish_record(writer, RECORD_SOLVED, PROFILE_LOST_THREAD);
}

void writer_add_miss(ProfileWriter *writer, CodeNumber code, uint64_t address, uint64_t times)
{
    Buffer *out = start_code_record(writer, code);
    put_uleb(out, address);
    put_uleb(out, times);
    publish_record(writer, RECORD_MISS, PROFILE_LOST_EVENT);
}

void writer_amend_run(ProfileWriter *writer, const char *processor, bool is_repeatable)
{
    describe_run(writer, RECORD_ALL_RUNS, processor, is_repeatable);
}
