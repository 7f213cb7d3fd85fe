/* inlay/probe.h: the part of a tool that runs inside the program. Include <inlay/tool.h> rather than this.
 *
 * A tool's file is compiled twice: for `inlay` itself, and, with INLAY_IN_PROGRAM defined, for the program. The second
 * keeps only the probes and what they use. That can be the functions below, memcpy, memmove, memset, memcmp and
 * strlen, but nothing else of libc. Floating point works, but makes every call of a probe much slower.
 *
 * A probe's static variables belong to the process, and a child of fork gets a copy. Threads share them. */
#ifndef INLAY_PROBE_H
#define INLAY_PROBE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How the rest of the tool names a probe: by its symbol and its parameters. */
typedef const char *InlayProbe;

/* Nothing in the probes' image calls a probe, so the linker must be told. Compilers for firmware ignore `retain`. */
#ifdef __linux__
#define INLAY_KEPT_ __attribute__((used, retain))
#else
#define INLAY_KEPT_ __attribute__((used, section(".inlay.kept")))
#endif

#ifdef INLAY_IN_PROGRAM
#define INLAY_DEFINE_(type, symbol, ...)                                                                               \
    type symbol(__VA_ARGS__);                                                                                          \
    INLAY_KEPT_ type symbol(__VA_ARGS__)
#else
#define INLAY_DEFINE_(type, symbol, ...) __attribute__((unused)) static inline type symbol(__VA_ARGS__)
#endif

/* Every value comes as 64 bits. Where a word has 32, each parameter must be passed in the width that it has. */
#if defined(INLAY_IN_PROGRAM) && UINTPTR_MAX == UINT32_MAX
#define INLAY_IS_(parameter, type) __builtin_types_compatible_p(void(parameter), void(type))
#define INLAY_WIDTH_(parameter)                                                                                        \
    __typeof__(__builtin_choose_expr(INLAY_IS_(parameter, uint64_t) || INLAY_IS_(parameter, int64_t), 0ULL, 0U))
#define INLAY_ADAPT_(type, symbol, a, b, c, d, e, f, ...)                                                              \
    type symbol##_view(INLAY_WIDTH_(a), INLAY_WIDTH_(b), INLAY_WIDTH_(c), INLAY_WIDTH_(d), INLAY_WIDTH_(e),            \
                       INLAY_WIDTH_(f)) __asm__("narrow_" #symbol);                                                    \
    INLAY_DEFINE_(type, symbol, uint64_t A, uint64_t B, uint64_t C, uint64_t D, uint64_t E, uint64_t F)                \
    {                                                                                                                  \
        return symbol##_view((INLAY_WIDTH_(a))A, (INLAY_WIDTH_(b))B, (INLAY_WIDTH_(c))C, (INLAY_WIDTH_(d))D,           \
                             (INLAY_WIDTH_(e))E, (INLAY_WIDTH_(f))F);                                                  \
    }
#define INLAY_FOR_COPY_(type, symbol, ...)                                                                             \
    INLAY_ADAPT_(type, symbol, __VA_ARGS__, int, int, int, int, int, int)                                              \
    __attribute__((noipa)) INLAY_DEFINE_(type, narrow_##symbol, __VA_ARGS__)
#else
#define INLAY_FOR_COPY_ INLAY_DEFINE_
#endif

#define INLAY_NAMED_(type, prefix, name, ...)                                                                          \
    __attribute__((unused)) static const char name[] = #prefix #name "(" #__VA_ARGS__ ")";                             \
    INLAY_FOR_COPY_(type, prefix##name, __VA_ARGS__)

/* Each of these starts a function, whose parameters are integers or pointers, or else `void`.
 *
 *     INLAY_PROBE(note_store, uint64_t address) { ... }
 */
#define INLAY_PROBE(name, ...) INLAY_NAMED_(void, inlay_probe_, name, __VA_ARGS__)
/* For inlay_if. */
#define INLAY_CONDITION(name, ...) INLAY_NAMED_(bool, inlay_test_, name, __VA_ARGS__)
/* For inlay_set, inlay_replace, and the entering half of inlay_wrap. */
#define INLAY_VALUE_PROBE(name, ...) INLAY_NAMED_(uint64_t, inlay_value_, name, __VA_ARGS__)
/* For the leaving half. Its two parameters are the result and the entering half's note; it returns the new result. */
#define INLAY_RETURN_PROBE(name, ...) INLAY_NAMED_(uint64_t, inlay_return_, name, __VA_ARGS__)

/* A probe for an event, as in INLAY_ON(thread_start, void) { ... }. It runs in the thread concerned.
 *
 *     program_start, void                            before the first thread's start; not again after fork
 *     program_end, void                              on exit, after that thread's end; not on a crash or exec
 *     fork, void                                     in a child of fork, before its thread starts; it must not use
 *                                                    per-thread variables
 *     thread_start, void                             in a child of fork too
 *     thread_end, void                               not in threads that another's exit cuts off
 *     module_start, uint64_t start, uint64_t end     before a module's code first runs; its addresses in the process
 *     module_end, uint64_t start, uint64_t end       when it is finalised, by dlclose or exit
 *     signal, int number, uint64_t pc                before the program's handler
 *     signal_return, uint64_t pc                     after it, if it returns
 *     task_switch, uint64_t from, uint64_t to        in firmware, after the return of a handler to another task. A task
 *                                                    is taken up under the number that it was last left under.
 *     alarm, uint64_t executed                       see inlay_set_alarm
 */
#define INLAY_ON(event, ...)                                                                                           \
    _Static_assert(INLAY_EVENT_##event, "an event");                                                                   \
    INLAY_DEFINE_(void, inlay_on_##event, __VA_ARGS__)

enum {
    INLAY_EVENT_program_start = 1,
    INLAY_EVENT_program_end,
    INLAY_EVENT_fork,
    INLAY_EVENT_thread_start,
    INLAY_EVENT_thread_end,
    INLAY_EVENT_module_start,
    INLAY_EVENT_module_end,
    INLAY_EVENT_signal,
    INLAY_EVENT_signal_return,
    INLAY_EVENT_alarm,
    INLAY_EVENT_task_switch,
};

/* A variable of which each thread has its own, as has a child of fork, starting from the initial value. It outlives the
 * program however that ends, and the results can read it: see INLAY_OF_THREAD. */
#define INLAY_PER_THREAD __attribute__((used)) static _Thread_local

/* Declares a member `Type *name` that takes 8 bytes in a 32-bit program too, for a structure that the results read.
 * Its other members need types of a fixed size. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments make a declaration
#define INLAY_POINTER(Type, name)                                                                                      \
    union {                                                                                                            \
        Type *name;                                                                                                    \
        uint64_t name##_room_;                                                                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* A variable that `configure` sets with INLAY_SET, and that probes read. */
#define INLAY_SETTING __attribute__((used)) static

/* The thread's number in the profile. */
uint32_t inlay_thread(void);

uint64_t inlay_ticks_per_second(void);

/* The time is in ticks, which inlay_nanoseconds converts. All threads and processes share the clock.
 * A site's word is the calling thread's. It starts as 0, but see `reuse` in InlayThread. */
#ifndef __x86_64__
uint64_t inlay_time(void);
uint64_t *inlay_site_word(uint64_t site_id);
#else
static inline uint64_t inlay_time(void)
{
    return __builtin_ia32_rdtsc();
}

static inline uint64_t *inlay_site_word(uint64_t site_id)
{
    return (uint64_t *)((char *)__builtin_thread_pointer() + site_id);
}
#endif

/* As inlay_time, less the waits for translation under `inlay run`. The shared clock keeps the order of all threads and
 * processes, so it leaves a wait in for as long as others go on working. A thread's own clock has none of its waits. */
typedef enum { INLAY_SHARED_CLOCK, INLAY_THREAD_CLOCK } InlayClock;
uint64_t inlay_program_time(InlayClock clock);

/* Zeroed memory of the process's own. Never NULL: if there is none, the program ends with a message. */
void *inlay_allocate(size_t size);
void inlay_free(void *memory);
/* Zeroed memory that outlives the program, and is never freed; the results reach it with inlay_kept. It belongs to the
 * calling thread, so only per-thread variables and other kept memory should point to it. */
void *inlay_keep(size_t size);

/* Zeroed, it is open. */
typedef struct {
    uint32_t state;
} InlayLock;

void inlay_lock(InlayLock *lock);
void inlay_unlock(InlayLock *lock);

/* From any 64-bit key to a 64-bit value. Zeroed, it is empty. Threads that share one must lock it. */
typedef struct {
    struct InlayMapEntry *entries;
    size_t count, capacity;
} InlayMap;

/* Adds the key, with the value 0, if it is new. The pointer holds until the map next gains or loses a key. */
uint64_t *inlay_map_at(InlayMap *map, uint64_t key);
/* NULL if the key is not there. */
uint64_t *inlay_map_find(const InlayMap *map, uint64_t key);
void inlay_map_remove(InlayMap *map, uint64_t key);
/* Steps through the entries in no order, from a cursor of 0. False after the last. */
bool inlay_map_next(const InlayMap *map, size_t *cursor, uint64_t *key, uint64_t *value);

/* Copies the program's memory, as far as it can be read, and gives how many bytes that was. It never faults. */
size_t inlay_read(void *to, uint64_t address, size_t size);

/* Writes to standard error, in one piece of up to 4,096 bytes. It has printf's conversions d, i, u, x, X, o, c, s, p
 * and f, with flags, widths, precisions and lengths. */
void inlay_print(const char *format, ...) __attribute__((format(printf, 1, 2)));

enum { INLAY_MOST_VALUES = 31 };

/* Appends a record, as inlay_record does. With the id 0, the results get it with a site that is nowhere. */
void inlay_emit(uint64_t site_id, const uint64_t *values, size_t count);
/* For each site whose word in this thread is not 0, appends a record with that one value, and clears the word. */
void inlay_emit_counts(void);
/* While this is off, the thread's records are thrown away. It starts on. */
void inlay_keep_records(bool keeps);

/* Has the `alarm` probe run once, at the first function entry or loop head after the thread has executed about this
 * many instructions in all. The tool must set `counts_instructions`. */
void inlay_set_alarm(uint64_t executed);

#endif
