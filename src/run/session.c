/* session.c: make the file that a run's processes share with their supervisor. */
#include "profile/job.h"
#include "run/server.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool find_runtime(Arena *arena, const Target *target, Slice *code, Slice *bootstrap, Error *err)
{
    Image runtime;
    Slice file = target_file(target, "hosted.elf");
    if (!file.size)
        return fail(err, "run: cannot follow processes on %s; use 'inlay rewrite' on the program and its libraries",
                    target->name);
    bool is_read = image_open(arena, "Inlay's runtime", file, &runtime, err) && image_read_tables(&runtime, err);
    *code = image_bytes_at(&runtime, 0);
    VEC_EACH (symbol, runtime.symbols)
        if (strcmp(symbol->name, "inlay_bootstrap") == 0)
            *bootstrap = (Slice){code->data + symbol->address, symbol->size};
    image_close(&runtime);
    return is_read;
}

/* The limit on file size applies to files in memory too. It is meant for the program's output, not for this. */
bool resize_memory_file(int descriptor, uint64_t size)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    errno = EFBIG;
    bool is_resized = size <= limit.rlim_max && ftruncate(descriptor, (off_t)size) == 0;
    int cause = errno;
    setrlimit(RLIMIT_FSIZE, &limit);
    errno = cause;
    return is_resized;
}

/* Gives its mapping, or NULL. */
static void *make_memory_file(const char *name, uint64_t size, int *descriptor, Error *err)
{
    *descriptor = memfd_create(name, MFD_CLOEXEC);
    void *memory = *descriptor >= 0 && resize_memory_file(*descriptor, size)
                       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *descriptor, 0)
                       : MAP_FAILED;
    if (memory != MAP_FAILED)
        return memory;
    error_set(err, "cannot make %llu MiB of shared memory for the run: %s; raise the limits that `ulimit -a` shows",
              (unsigned long long)(size >> 20) + 1, strerror(errno));
    return NULL;
}

static bool create(Arena *scratch, const Target *target, const RunOptions *options, SessionFile *out, Error *err)
{
    Slice code;
    if (!find_runtime(scratch, target, &code, &out->bootstrap, err))
        return false;
    size_t probes_offset = options->tool->probes ? align_up(code.size, sizeof(uint64_t)) : 0;
    if (probes_offset) {
        Buffer both = {.arena = scratch};
        put_bytes(&both, code.data, code.size);
        put_padding(&both, sizeof(uint64_t));
        probe_image_put(options->tool->probes, &both);
        code = buffer_slice(&both);
    }
    out->runtime_offset = align_up(sizeof(Session), target->page_size);
    out->runtime_size = code.size;
    out->shared = make_memory_file("inlay", out->runtime_offset + code.size, &out->descriptor, err);
    if (!out->shared)
        return false;
    memcpy((uint8_t *)out->shared + out->runtime_offset, code.data, code.size);
    out->store = -1;
    if (probes_offset) {
        if (!(out->store_header = make_memory_file("inlay-store", PROFILE_PAGE, &out->store, err)))
            return false;
        out->store_header->has_consumer = true;
    }
    out->shared->probes_offset = probes_offset;
    out->shared->clock.never_skips = rank_has_peers(rank_of_process(getpid()));
    out->shared->is_repeatable = options->is_repeatable;
    out->shared->is_selective =
        selection_has(&options->selection, PATTERN_WITHIN) || selection_has(&options->selection, PATTERN_REGION);
    return true;
}

bool session_create(const Target *target, const RunOptions *options, SessionFile *out, Error *err)
{
    Arena scratch = {0};
    bool is_created = create(&scratch, target, options, out, err);
    arena_free(&scratch);
    return is_created;
}

void session_ring(Session *session)
{
    __atomic_fetch_add(&session->doorbell, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &session->doorbell, FUTEX_WAKE, 1, NULL, NULL, 0);
}
