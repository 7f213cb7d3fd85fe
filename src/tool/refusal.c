/* refusal.c: turn the linker's complaints about a tool's probes into advice.
 *
 * The probes are linked with their runtime alone, and only what they reach is kept. So an undefined name is one that
 * some probe really uses. */
#include "tool/compile.h"

#include <fnmatch.h>

#define UNDEFINED "undefined reference to `"

/* The first row that has a pattern for the name applies. */
static const struct {
    const char *patterns, *advice;
} remedies[] = {
    {"inlay_option*", "read the option in `configure`, and pass it on with INLAY_SETTING and INLAY_SET"},
    {"inlay_fail", "use inlay_print, or fail in the results part"},
    {"inlay_*", "that is for the where and results parts; give the probe values with inlay_call, and have it leave "
                "its findings in INLAY_PER_THREAD variables or with inlay_emit"},
    {"*snprintf* *sprintf*", "keep the numbers, and format them in the results part"},
    {"*printf* *puts *putc putchar fwrite fflush perror write stdout stderr", "use inlay_print"},
    {"malloc calloc realloc aligned_alloc posix_memalign strdup mmap*", "use inlay_allocate"},
    {"free munmap", "use inlay_free"},
    {"pthread_*_unlock mtx_unlock", "use inlay_unlock"},
    {"pthread_mutex_* pthread_spin_* pthread_rwlock_* mtx_*", "use inlay_lock"},
    {"clock_gettime gettimeofday time clock", "use inlay_time"},
    {"pthread_self gettid getpid thrd_current", "use inlay_thread"},
    {"pthread_*specific pthread_key_*", "use an INLAY_PER_THREAD variable"},
    {"hsearch* tsearch tfind", "use an InlayMap"},
    {"getenv", "declare an option, and pass it on with INLAY_SETTING and INLAY_SET"},
    {"fopen* fclose open*", "use inlay_emit, and write the file in the results part with inlay_open_output"},
    {"__assert_fail abort exit _exit", "use inlay_print to report it, or __builtin_trap to stop the program"},
    {"*", "probes have no libc but memcpy, memmove, memset, memcmp and strlen; do this in the results part, or with "
          "what <inlay/probe.h> offers"},
};

static const char *advice_for(Arena *arena, const char *name)
{
    for (size_t i = 0;; i++) {
        char *rest = arena_printf(arena, "%s", remedies[i].patterns);
        for (const char *pattern; (pattern = strtok_r(rest, " ", &rest));)
            if (fnmatch(pattern, name, 0) == 0)
                return remedies[i].advice;
    }
}

bool check_probes_needs(Arena *arena, const char *file, const char *log, Error *err)
{
    const char *list = "";
    while ((log = strstr(log, UNDEFINED))) {
        log += strlen(UNDEFINED);
        const char *name = arena_printf(arena, "%.*s", (int)strcspn(log, "'"), log);
        const char *line = arena_printf(arena, "\n  %s: %s", name, advice_for(arena, name));
        if (!strstr(list, line) && strlen(list) < sizeof err->message)
            list = arena_printf(arena, "%s%s", list, line);
    }
    return !*list || fail(err, "%s: a probe uses what is not there inside the program:%s", file, list);
}
