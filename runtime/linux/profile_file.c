/* profile_file.c: grow the profile and map its chunks.
 *
 * No descriptor is kept, since the program may close or count them. Disk space is reserved before it is mapped,
 * because a store to a hole on a full disk is SIGBUS. Whatever goes wrong, the program runs on. */
#include "runtime/linux/process.h"

#include <linux/resource.h>
#include <linux/time.h>

static bool succeeds(Profile *profile, long result)
{
    if (result < 0 && !profile->failure)
        profile->failure = result;
    return result >= 0;
}

static long write_all(long file, const void *data, uint64_t size, uint64_t offset)
{
    for (uint64_t done = 0; done < size;) {
        long written = SYSTEM(SYS_pwrite64, file, (const char *)data + done, size - done, offset + done);
        if (written <= 0)
            return written ? written : -ENOSPC;
        done += (uint64_t)written;
    }
    return 0;
}

/* Passing the limit on file size would raise SIGXFSZ. */
static long reserve(long file, uint64_t offset, uint64_t size)
{
    struct rlimit64 limit = {0};
    if (SYSTEM(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, &limit) == 0 && offset + size > limit.rlim_cur)
        return -EFBIG;
    long result = SYSTEM(SYS_fallocate, file, 0, offset, size);
    if (result != -EOPNOTSUPP)
        return result;
    uintptr_t zeros = map_memory(0, size, PROT_READ);
    result = zeros ? write_all(file, (const void *)zeros, size, offset) : -ENOMEM;
    if (zeros)
        SYSTEM(SYS_munmap, zeros, size);
    return result;
}

static long map_file(long file, uintptr_t address, uint64_t size, uint64_t offset)
{
    return SYSTEM(SYS_mmap, address, size, PROT_READ | PROT_WRITE, MAP_SHARED | (address ? MAP_FIXED : 0), file,
                  offset);
}

static bool reopen(Profile *profile)
{
    if (profile->descriptor >= 0)
        return true;
    struct stat status = {0};
    profile->descriptor = open_file(profile->path.bytes, O_RDWR);
    if (!succeeds(profile, profile->descriptor))
        return false;
    if (SYSTEM(SYS_fstat, profile->descriptor, &status) == 0 && status.st_dev == profile->device &&
        status.st_ino == profile->inode)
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
    chunk.size = whole_pages(sizeof chunk + chunk.payload_size);
    if (!succeeds(profile, reserve(file, offset, chunk.size)) ||
        !succeeds(profile, write_all(file, &chunk, sizeof chunk, offset)) ||
        (payload && !succeeds(profile, write_all(file, payload, chunk.payload_size, offset + sizeof chunk))) ||
        (address && !succeeds(profile, map_file(file, address, chunk.size, offset)))) {
        SYSTEM(SYS_ftruncate, file, offset); /* the next chunk must start as zeros */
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
        .end = PROFILE_PAGE,
        .created = clock_now(CLOCK_REALTIME),
        .pid = (uint32_t)SYSTEM(SYS_getpid),
        .parent_pid = (uint32_t)SYSTEM(SYS_getppid),
        .command_size = launch->command_size,
    };
    memcpy(header.command, launch->command, launch->command_size);
    long result = reserve(file, 0, PROFILE_PAGE);
    return result < 0 ? result : write_all(file, &header, sizeof header, 0);
}

void start_profile(Process *process, bool is_child)
{
    static const char nowhere[] = "/dev/null";
    Profile *profile = &process->profile;
    const Launch *launch = &process->launch;
    drop_event_tables(profile);
    if (profile->header)
        SYSTEM(SYS_munmap, profile->header, PROFILE_PAGE);
    profile->header = NULL;
    if (same_bytes(launch->request.bytes, nowhere, sizeof nowhere) ||
        !succeeds(profile, launch->is_privileged ? -EPERM : 0))
        return;
    struct stat status = {0};
    long file = profile->descriptor = claim_profile(profile, launch, is_child);
    if (!succeeds(profile, file) || !succeeds(profile, SYSTEM(SYS_fstat, file, &status)))
        return;
    if (!status.st_size && !succeeds(profile, write_header(file, launch))) {
        SYSTEM(SYS_unlinkat, AT_FDCWD, profile->path.bytes, 0);
        return;
    }
    long header = map_file(file, 0, PROFILE_PAGE, 0);
    if (!succeeds(profile, header))
        return;
    profile->header = (ProfileHeader *)header;
    profile->device = status.st_dev;
    profile->inode = status.st_ino;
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
    text_cut(&message, message.length < PAGE ? message.length : PAGE);
    text_add(&message, ": ");
    text_add(&message, cause ? cause : "error ");
    if (!cause)
        text_add_number(&message, (uint64_t)-profile->failure);
    text_add(&message, "; running on (set INLAY_PROFILE to a writable path)\n");
    SYSTEM(SYS_write, 2, message.bytes, message.length);
    profile->has_complained = true;
}
