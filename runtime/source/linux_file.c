/* linux_file.c: the store of a Linux process is the profile itself, mapped, so it survives any ending.
 *
 * No descriptor is kept, since the program may close or count them. Space is reserved before it is mapped, because a
 * store to a hole on a full disk is SIGBUS. A chunk that the file cannot take gets plain memory, and the program runs
 * on.
 */
#include "runtime/source/linux.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

const Appetite inlay_appetite = {1 << 15, 1024, 1 << 14, 1 << 22};

static size_t rounded_up(size_t size, size_t power_of_two)
{
    return (size + power_of_two - 1) & ~(power_of_two - 1);
}

static void *map_memory(void *address, size_t size)
{
    void *memory =
        mmap(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void *inlay_store_memory(size_t size)
{
    enum { ALIGNMENT = 64, SUPPLY = 1 << 16 }; /* threads must not share a cache line */
    Process *process = inlay_process;
    size = rounded_up(size, ALIGNMENT);
    if (size > SUPPLY / 2)
        return map_memory(NULL, size);
    if (size > (size_t)(process->memory_end - process->free_memory)) {
        char *supply = map_memory(NULL, SUPPLY);
        if (!supply)
            return NULL;
        process->free_memory = supply;
        process->memory_end = supply + SUPPLY;
    }
    process->free_memory += size;
    return process->free_memory - size;
}

bool inlay_may_grow_to(uint64_t size)
{
    struct rlimit limit;
    errno = EFBIG;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY || size <= limit.rlim_cur;
}

static void complain(Process *process)
{
    const char *const parts[] = {"inlay: cannot write the profile ", process->path.bytes, ": ",
                                 errno == EEXIST ? "a file that is not a profile has that name" : strerror(errno),
                                 "; running on (set INLAY_PROFILE to a writable path)\n"};
    struct iovec pieces[sizeof parts / sizeof *parts];
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        pieces[i].iov_base = (void *)parts[i];
        pieces[i].iov_len = strlen(parts[i]);
    }
    if (!process->has_complained)
        process->has_complained = writev(STDERR_FILENO, pieces, sizeof parts / sizeof *parts) != 0;
}

static bool write_at(int file, const void *data, size_t size, uint64_t offset)
{
    errno = ENOSPC; /* for a short write */
    return pwrite(file, data, size, (off_t)offset) == (ssize_t)size;
}

static bool reserve(int file, uint64_t offset, uint64_t size)
{
    return inlay_may_grow_to(offset + size) && !(errno = posix_fallocate(file, (off_t)offset, (off_t)size));
}

static int reopen(const Process *process)
{
    struct stat status;
    int file = kernel_open(process->path.bytes, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0);
    if (file < 0 || (fstat(file, &status) == 0 && status.st_dev == process->device && status.st_ino == process->inode))
        return file;
    kernel_close(file);
    errno = ENOENT;
    return -1;
}

/* Maps the chunk at `address`, or anywhere if that is NULL. */
static ChunkHeader *append_to_file(Process *process, const ChunkHeader *chunk, const void *content, void *address)
{
    ProfileHeader *header = process->recorder.header;
    uint64_t offset = header->end;
    int file = reopen(process);
    void *mapped = MAP_FAILED;
    if (file >= 0 && reserve(file, offset, chunk->size) && write_at(file, chunk, sizeof *chunk, offset) &&
        (!content || write_at(file, content, (size_t)chunk->payload_size, offset + sizeof *chunk)))
        mapped = mmap(address, (size_t)chunk->size, PROT_READ | PROT_WRITE, MAP_SHARED | (address ? MAP_FIXED : 0),
                      file, (off_t)offset);
    if (mapped != MAP_FAILED) {
        *(volatile uint64_t *)&header->end = offset + chunk->size;
    } else {
        complain(process);
        header->lost |= chunk->kind == CHUNK_MODULE ? PROFILE_LOST_MODULE : PROFILE_LOST_THREAD;
        *process->path.bytes = 0;                        /* later chunks might refer to this one */
        if (file >= 0 && ftruncate(file, (off_t)offset)) /* a full disk needs the space back */
            complain(process);
    }
    if (file >= 0)
        kernel_close(file);
    return mapped == MAP_FAILED ? NULL : mapped;
}

static ChunkHeader *place_chunk(Process *process, const ChunkHeader *chunk, const void *content, void *address)
{
    ChunkHeader *placed = *process->path.bytes ? append_to_file(process, chunk, content, address) : NULL;
    if (placed || (chunk->kind == CHUNK_STREAM && !address))
        return placed;
    process->recorder.header->lost |= PROFILE_LOST_THREAD;
    placed = map_memory(NULL, (size_t)chunk->size);
    if (!placed)
        return NULL;
    *placed = *chunk;
    if (content)
        memcpy(placed + 1, content, (size_t)chunk->payload_size);
    if (address)
        placed = mremap(placed, (size_t)chunk->size, (size_t)chunk->size, MREMAP_MAYMOVE | MREMAP_FIXED, address);
    return placed == MAP_FAILED ? NULL : placed;
}

static size_t page_size(void)
{
    size_t size = (size_t)sysconf(_SC_PAGESIZE);
    return size > PROFILE_PAGE ? size : PROFILE_PAGE;
}

static void add_mapping(Process *process, Mapping *mapping)
{
    mapping->next = NULL;
    *(process->first ? &process->last->next : &process->first) = mapping;
    process->last = mapping;
}

void *inlay_store_chunk(const ChunkHeader *header, const void *content)
{
    ChunkHeader chunk = *header;
    chunk.size = rounded_up(sizeof chunk + (size_t)chunk.payload_size, page_size());
    Mapping *mapping = inlay_store_memory(sizeof *mapping);
    if (!mapping || !(mapping->chunk = place_chunk(inlay_process, &chunk, content, NULL)))
        return NULL;
    mapping->header = chunk;
    add_mapping(inlay_process, mapping);
/* Page faults would otherwise count as the program's time. */
#ifdef MADV_POPULATE_WRITE
    if (chunk.kind == CHUNK_STREAM || chunk.kind == CHUNK_KEPT)
        madvise(mapping->chunk, (size_t)chunk.size, MADV_POPULATE_WRITE);
#endif
    return mapping->chunk + 1;
}

void inlay_store_reuse(const Thread *thread)
{
    for (Mapping *mapping = inlay_process->first; mapping; mapping = mapping->next)
        if (mapping->header.kind != CHUNK_MODULE && mapping->header.thread == thread->number)
            mapping->chunk->thread_reuse = thread->reuse;
}

/* Where pages are larger than the format's, an empty chunk fills the first. */
static bool write_header(int file, const ProfileHeader *header)
{
    uint64_t start_time = inlay_start_time();
    ChunkHeader filler = {.kind = CHUNK_EVENTS, .size = header->end - PROFILE_PAGE};
    return reserve(file, 0, header->end) && (!filler.size || write_at(file, &filler, sizeof filler, PROFILE_PAGE)) &&
           write_at(file, &start_time, sizeof start_time, PROFILE_PAGE - sizeof start_time) &&
           write_at(file, header, sizeof *header, 0);
}

/* The mapping holds the file's lock. After an exec, the file has a header already. */
static ProfileHeader *open_file(Process *process, const ProfileHeader *fresh, bool is_child)
{
    struct stat status;
    void *mapped = MAP_FAILED;
    int file = inlay_claim_file(process, is_child);
    if (file >= 0 && fstat(file, &status) == 0) {
        process->device = status.st_dev;
        process->inode = status.st_ino;
        if (status.st_size || write_header(file, fresh))
            mapped = mmap(NULL, PROFILE_PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    }
    if (mapped == MAP_FAILED)
        complain(process);
    if (mapped == MAP_FAILED && file >= 0 && !status.st_size)
        kernel_unlink(process->path.bytes);
    if (file >= 0)
        kernel_close(file);
    return mapped == MAP_FAILED ? NULL : mapped;
}

/* `fresh` is plain memory, which serves as the header if there can be no file. */
static void open_profile(Process *process, ProfileHeader *fresh, bool is_child)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    memcpy(fresh->magic, PROFILE_MAGIC, sizeof fresh->magic);
    fresh->version = PROFILE_VERSION;
    fresh->lost = 0;
    fresh->end = page_size();
    fresh->created = (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
    fresh->pid = (uint32_t)kernel_getpid();
    fresh->parent_pid = (uint32_t)getppid();
    ProfileHeader *header = process->is_discarded ? NULL : open_file(process, fresh, is_child);
    if (header)
        munmap(fresh, PROFILE_PAGE);
    else
        *process->path.bytes = 0;
    process->recorder.header = header ? header : fresh;
}

bool inlay_start_profile(Process *process)
{
    ProfileHeader *header = map_memory(NULL, PROFILE_PAGE);
    if (!header)
        return false;
    inlay_read_request(process, header);
    open_profile(process, header, false);
    return true;
}

void inlay_restart_profile(Process *process, const Thread *thread)
{
    ProfileHeader *parents = process->recorder.header, *header = map_memory(NULL, PROFILE_PAGE);
    if (!header)
        return;
    *header = *parents;
    munmap(parents, PROFILE_PAGE);
    open_profile(process, header, true);
    Mapping *mapping = process->first;
    process->first = NULL;
    for (Mapping *next; mapping; mapping = next) {
        ChunkHeader *chunk = &mapping->header;
        next = mapping->next;
        if (chunk->kind != CHUNK_MODULE &&
            (!thread || chunk->thread != thread->number || chunk->kind == CHUNK_STREAM)) {
            munmap(mapping->chunk, (size_t)chunk->size);
            continue;
        }
        chunk->tid = thread ? thread->id : 0;
        chunk->thread_reuse = 0;
        place_chunk(process, chunk, chunk->kind == CHUNK_COUNTERS ? NULL : mapping->chunk + 1, mapping->chunk);
        add_mapping(process, mapping);
    }
}
