/* profile_file.c: grow the profile and map its chunks.
 *
 * No descriptor is kept, since the program may close or count them. Disk space is reserved before it is mapped,
 * because a store to a hole on a full disk is SIGBUS. Whatever goes wrong, the program runs on. */
#include "runtime/linux/files.h"
#include "runtime/linux/process.h"

#include <linux/resource.h>
#include <linux/time.h>

typedef struct {
    const void *data;
    size_t size;
} Bytes;

static bool succeeds(Profile *profile, long result)
{
    if (is_error(result) && !profile->failure)
        profile->failure = result;
    return !is_error(result);
}

static long write_all(long file, const void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        long written =
            transfer_at(SYS_pwritev, file, &(struct iovec){(char *)data + done, size - done}, 1, offset + done);
        if (written <= 0)
            return written ? written : -ENOSPC;
        done += (size_t)written;
    }
    return 0;
}

/* Passing the limit on file size would raise SIGXFSZ. */
static long check_size(uint64_t size)
{
    struct rlimit64 limit = {0};
    return SYSTEM(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, &limit) == 0 && size > limit.rlim_cur ? -EFBIG : 0;
}

/* Writing reserves the space on every file system, and makes the pages in bulk, which is quicker than fault by fault.
 */
static long write_zeros(long file, uint64_t offset, uint64_t end)
{
    enum { PIECES = 256 };
    uint64_t zeros[PROFILE_PAGE / sizeof(uint64_t)] = {0};
    struct iovec pieces[PIECES];
    while (offset < end) {
        size_t count = 0;
        for (uint64_t at = offset; at < end && count < PIECES; at += pieces[count++].iov_len)
            pieces[count] = (struct iovec){zeros, sizeof zeros - (size_t)at % sizeof zeros};
        long written = transfer_at(SYS_pwritev, file, pieces, count, offset);
        if (written <= 0)
            return written ? written : -ENOSPC;
        offset += (uint64_t)written;
    }
    return 0;
}

/* Writes whole pages at `offset`: the head, the payload and zeros. */
static long write_pages(long file, uint64_t offset, uint64_t size, Bytes head, Bytes payload)
{
    long result = check_size(offset + size);
    if (!result)
        result = write_zeros(file, offset + (payload.size ? head.size + payload.size : 0), offset + size);
    if (!result)
        result = write_all(file, payload.data, payload.size, offset + head.size);
    return result ? result : write_all(file, head.data, head.size, offset);
}

static long map_file(long file, uintptr_t address, size_t size, uint64_t offset)
{
    return map_pages(address, size, PROT_READ | PROT_WRITE, MAP_SHARED | (address ? MAP_FIXED : 0), file, offset);
}

static bool reopen(Profile *profile)
{
    if (profile->descriptor >= 0)
        return true;
    struct statx status = {0};
    profile->descriptor = open_file(profile->path.bytes, O_RDWR);
    if (!succeeds(profile, profile->descriptor))
        return false;
    if (get_status(profile->descriptor, "", &status) == 0 && device_of(&status) == profile->device &&
        status.stx_ino == profile->inode)
        return true;
    SYSTEM(SYS_close, profile->descriptor);
    profile->descriptor = -1;
    return succeeds(profile, -ENOENT);
}

bool append_chunk(Profile *profile, ChunkHeader chunk, const void *payload, uintptr_t address)
{
    if (!profile->header || !reopen(profile))
        return false;
    long file = profile->descriptor;
    uint64_t offset = profile->header->end;
    chunk.size = whole_pages(sizeof chunk + (size_t)chunk.payload_size);
    Bytes head = {&chunk, sizeof chunk}, rest = {payload, payload ? (size_t)chunk.payload_size : 0};
    if (!succeeds(profile, write_pages(file, offset, chunk.size, head, rest)) ||
        (address && !succeeds(profile, map_file(file, address, (size_t)chunk.size, offset)))) {
        if (offset <= INTPTR_MAX)
            SYSTEM(SYS_ftruncate, file, offset); /* a full disk needs the space back */
        return false;
    }
    __atomic_store_n(&profile->header->end, offset + chunk.size, __ATOMIC_RELEASE);
    return true;
}

static long write_header(long file, const Launch *launch)
{
    ProfileHeader header = {
        .magic = PROFILE_MAGIC,
        .version = PROFILE_VERSION,
        .end = PAGE,
        .created = clock_now(CLOCK_REALTIME),
        .pid = (uint32_t)SYSTEM(SYS_getpid),
        .parent_pid = (uint32_t)SYSTEM(SYS_getppid),
        .command_size = launch->command_size,
        .rank = launch->rank,
    };
    memcpy(header.command, launch->command, launch->command_size);
    /* Chunks are mapped, so on a machine with larger pages an empty one comes first. */
    ChunkHeader filler = {CHUNK_EVENTS, .size = PAGE - PROFILE_PAGE};
    long result =
        filler.size ? write_pages(file, PROFILE_PAGE, filler.size, (Bytes){&filler, sizeof filler}, (Bytes){0}) : 0;
    return result ? result : write_pages(file, 0, PROFILE_PAGE, (Bytes){&header, sizeof header}, (Bytes){0});
}

void start_profile(Process *process, bool is_child)
{
    Profile *profile = &process->profile;
    const Launch *launch = &process->launch;
    drop_event_tables(profile);
    if (profile->header)
        SYSTEM(SYS_munmap, profile->header, PROFILE_PAGE);
    profile->header = NULL;
    if (launch->is_discarded || !succeeds(profile, launch->is_privileged ? -EPERM : 0))
        return;
    struct statx status = {0};
    long file = profile->descriptor = claim_profile(profile, launch, is_child);
    if (!succeeds(profile, file) || !succeeds(profile, get_status(file, "", &status)))
        return;
    if (!status.stx_size && !succeeds(profile, write_header(file, launch))) {
        SYSTEM(SYS_unlinkat, AT_FDCWD, profile->path.bytes, 0);
        return;
    }
    long header = map_file(file, 0, PROFILE_PAGE, 0);
    if (!succeeds(profile, header))
        return;
    profile->header = (ProfileHeader *)header;
    profile->device = device_of(&status);
    profile->inode = status.stx_ino;
    add_event_table(profile);
}

void note_loss(Profile *profile, uint32_t what)
{
    if (profile->header)
        profile->header->lost |= what;
}

static const char *describe(long failure)
{
    switch (-failure) {
    case ENOENT:
    case ENOTDIR:
        return "no such file or folder";
    case EACCES:
    case EROFS:
        return "permission denied";
    case EPERM:
        return "not permitted; a set-user-id program never writes one";
    case ENOSPC:
    case EDQUOT:
        return "the disk is full";
    case EFBIG:
        return "it would pass the limit on file size";
    case EISDIR:
        return "it is a folder";
    case EEXIST:
        return "a file that is not a profile has that name";
    case EMFILE:
        return "too many open files";
    case ENAMETOOLONG:
        return "the name is too long";
    default:
        return NULL;
    }
}

void finish_writing(Profile *profile)
{
    if (profile->descriptor >= 0)
        SYSTEM(SYS_close, profile->descriptor);
    if (!profile->failure || profile->has_complained)
        return;
    Text message;
    const char *cause = describe(profile->failure);
    text_cut(&message, 0);
    text_add(&message, "inlay: cannot write the profile ");
    text_add(&message, profile->path.bytes);
    text_cut(&message, message.length < SMALLEST_PAGE ? message.length : SMALLEST_PAGE);
    text_add(&message, ": ");
    text_add(&message, cause ? cause : "error ");
    if (!cause)
        text_add_number(&message, (uintptr_t)-profile->failure);
    text_add(&message, "; running on (set INLAY_PROFILE to a writable path)\n");
    SYSTEM(SYS_write, 2, message.bytes, message.length);
    profile->has_complained = true;
}
