/* launch.c: what the process was started with. A program's entry point has it on the stack; a library, or a resolver
 * that runs earlier, reads it from /proc. The program's own `environ` is not touched. */
#include "abi/rank.h"
#include "runtime/linux/process.h"

#include <linux/auxvec.h>

#define VARIABLE "INLAY_PROFILE="
#define NOWHERE "/dev/null"

enum { MOST_AUXILIARY_WORDS = 128 };

typedef struct {
    Text profile;
    RankVariables ranks;
} Variables;

size_t read_small_file(const char *path, void *buffer, size_t size)
{
    long file = open_file(path, O_RDONLY), got = file < 0 ? 0 : SYSTEM(SYS_read, file, buffer, size);
    if (file >= 0)
        SYSTEM(SYS_close, file);
    return got < 0 ? 0 : (size_t)got;
}

static void read_auxiliary(Launch *launch, const uintptr_t *pairs)
{
    for (; pairs[0] != AT_NULL; pairs += 2) {
        if (pairs[0] == AT_PHDR)
            launch->program_headers = (const void *)pairs[1];
        else if (pairs[0] == AT_PHNUM)
            launch->program_header_count = pairs[1];
        else if (pairs[0] == AT_SECURE)
            launch->is_privileged = pairs[1];
    }
}

static void take_variable(Variables *variables, const char *assignment)
{
    if (!variables->profile.length && same_bytes(assignment, VARIABLE, sizeof VARIABLE - 1))
        text_add(&variables->profile, assignment + sizeof VARIABLE - 1);
    rank_note_variable(&variables->ranks, assignment);
}

static void read_stack(Launch *launch, const uintptr_t *start, Variables *variables)
{
    const char *const *word = (const char *const *)start + 1;
    for (; *word; word++) {
        size_t size = text_length(*word) + 1, room = PROFILE_COMMAND_SIZE - launch->command_size;
        memcpy(launch->command + launch->command_size, *word, size < room ? size : room);
        launch->command_size += (uint32_t)(size < room ? size : room);
    }
    while (*++word)
        take_variable(variables, *word);
    read_auxiliary(launch, (const uintptr_t *)word + 1);
}

static void read_environment_file(Variables *variables)
{
    long file = open_file("/proc/self/environ", O_RDONLY);
    if (file < 0)
        return;
    char piece[SMALLEST_PAGE] = {0};
    Text assignment;
    assignment.length = 0;
    for (long got; (got = SYSTEM(SYS_read, file, piece, sizeof piece)) > 0;) {
        for (long i = 0; i < got; i++) {
            text_add(&assignment, (const char[]){piece[i], 0});
            if (piece[i])
                continue;
            take_variable(variables, assignment.bytes);
            assignment.length = 0;
        }
    }
    SYSTEM(SYS_close, file);
}

static bool has_changed_identity(void)
{
#ifdef SYS_getuid32
    return SYSTEM(SYS_getuid32) != SYSTEM(SYS_geteuid32) || SYSTEM(SYS_getgid32) != SYSTEM(SYS_getegid32);
#else
    return SYSTEM(SYS_getuid) != SYSTEM(SYS_geteuid) || SYSTEM(SYS_getgid) != SYSTEM(SYS_getegid);
#endif
}

static void read_proc(Launch *launch, Variables *variables)
{
    uintptr_t auxiliary[MOST_AUXILIARY_WORDS + 2] = {0};
    launch->command_size = (uint32_t)read_small_file("/proc/self/cmdline", launch->command, PROFILE_COMMAND_SIZE);
    read_small_file("/proc/self/auxv", auxiliary, MOST_AUXILIARY_WORDS * sizeof *auxiliary);
    launch->is_privileged = has_changed_identity();
    read_auxiliary(launch, auxiliary);
    read_environment_file(variables);
}

void read_launch(Launch *launch, const uintptr_t *start)
{
    Variables variables = {0};
    Text *value = &variables.profile, *path = &launch->request;
    if (start)
        read_stack(launch, start, &variables);
    else
        read_proc(launch, &variables);
    /* The program may change folder before its threads and children need the file. */
    if (value->bytes[0] != '/' && SYSTEM(SYS_getcwd, path->bytes, sizeof path->bytes) > 0 && path->bytes[0] == '/') {
        path->length = text_length(path->bytes);
        text_add(path, path->length > 1 ? "/" : "");
    }
    launch->is_default = !value->length;
    text_add(path, launch->is_default ? "inlay" : value->bytes);
    launch->is_discarded = same_bytes(path->bytes, NOWHERE, sizeof NOWHERE);
    launch->rank = rank_from(&variables.ranks);
    if (rank_has_peers(launch->rank)) {
        text_add(path, RANK_INFIX);
        text_add_number(path, launch->rank.number_plus_one - 1);
    }
}
