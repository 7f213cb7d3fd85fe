/* counters.c: each thread has counters of its own, so a count is a plain addition.
 *
 * In a Linux process, with gcc or clang, a thread-local pointer leads to them. It starts out at some spare counters,
 * and a function that finds it so has the runtime supply real ones. Everywhere else a function asks the runtime each
 * time, and the runtime does the adding, in whatever way is safe from the system's interrupts. */
#include "source/unit.h"

#include <inttypes.h>

#define HELPER "static __attribute__((__noinline__, __no_instrument_function__)) inlay_word *__inlay_attach(void)\n"
#define ASSEMBLY "__asm__ __volatile__ __inline__"

/* How a function comes by `__inlay_own`. */
typedef struct {
    const char *prelude;
    const char *checking;
    const char *trusting; /* where its callers have checked; NULL if that saves nothing */
} Access;

static const Access by_asking = {"", "inlay_word *__inlay_own = inlay_counters_of(&__inlay_unit);", NULL};

#define ATTACH(keep)                                                                                                   \
    HELPER "{ inlay_word *own = inlay_counters_of(&__inlay_unit); if (own) " keep                                      \
           "; return own ? own : __inlay_spares; }\n"

static const Access by_thread_local = {
    "static __thread inlay_word *__inlay_counters = __inlay_spares;\n" ATTACH("__inlay_counters = own"),
    "inlay_word *__inlay_own = __builtin_expect(__inlay_counters != __inlay_spares, 1) ? __inlay_counters : "
    "__inlay_attach();",
    "inlay_word *__inlay_own = __inlay_counters;",
};

/* The compiler's own way to the variable would keep the object out of a shared library, where code that was compiled
 * for a program often ends up. So the way is in assembly, and the variable has a name that is unique: the $. */
#define FIND_ON_X86 "{mov $@gottpoff(%%rip), %0|mov %0, [rip+$@gottpoff]};"
#define LOAD_ON_X86                                                                                                    \
    "inlay_word *__inlay_own; __asm__ __inline__(\"" FIND_ON_X86                                                       \
    "{mov %%fs:(%0), %0|mov %0, fs:[%0]}\" : \"=r\"(__inlay_own) : \"m\"(__inlay_module));"
#define STORE_ON_X86                                                                                                   \
    "{ long at; " ASSEMBLY "(\"" FIND_ON_X86                                                                           \
    "{mov %1, %%fs:(%0)|mov fs:[%0], %1}\" : \"=&r\"(at) : \"r\"(own) : \"memory\"); }"

/* An odd address marks the spares. The call keeps all registers and is hidden from the compiler, so a small function
 * still needs no stack frame. It steps over the red zone. */
static const Access by_thread_local_on_x86 = {
    "__attribute__((__used__, __weak__, __visibility__(\"hidden\"))) __thread char *$ = (char *)__inlay_spares + "
    "1;\n" ATTACH(STORE_ON_X86),
    LOAD_ON_X86
    "if (__builtin_expect((unsigned long)__inlay_own & 1, 0)) " ASSEMBLY
    "(\"{lea -128(%%rsp), %%rsp|lea rsp, [rsp-128]}; call inlay_call_quietly;"
    " {lea 128(%%rsp), %%rsp|lea rsp, [rsp+128]}\" : \"=a\"(__inlay_own) : \"0\"(__inlay_attach) : \"memory\");",
    LOAD_ON_X86,
};

/* In a shared library a thread-local variable costs a call, which the process's first thread does without. */
static const Access by_thread_pointer_on_x86 = {
    "static __thread inlay_word *__inlay_counters;\n"
    "static inlay_word *volatile __inlay_first_counters;\n"
    "static void *volatile __inlay_first_thread;\n" HELPER "{\n"
    "    if (__inlay_counters) return __inlay_counters;\n"
    "    if (!(__inlay_counters = inlay_counters_of(&__inlay_unit))) return __inlay_spares;\n"
    "    if (inlay_is_first_thread()) {\n"
    "        void *self;\n"
    "        __asm__(\"{mov %%fs:0, %0|mov %0, fs:0}\" : \"=r\"(self));\n"
    "        __inlay_first_counters = __inlay_counters;\n"
    "        __inlay_first_thread = self;\n"
    "    }\n"
    "    return __inlay_counters;\n"
    "}\n",
    "inlay_word *__inlay_own; __asm__(\"{mov %%fs:0, %0|mov %0, fs:0}\" : \"=r\"(__inlay_own));"
    "__inlay_own = __builtin_expect((void *)__inlay_own == __inlay_first_thread, 1) ? __inlay_first_counters : "
    "__inlay_attach();",
    NULL,
};

static const Access *access_for(const Unit *unit)
{
    const Compiler *compiler = unit->syntax->compiler;
    if (!unit->is_gnu_process)
        return &by_asking;
    if (!compiler->is_x86_64)
        return &by_thread_local;
    return compiler->is_shared ? &by_thread_pointer_on_x86 : &by_thread_local_on_x86;
}

const char *count_probe(const Unit *unit, const char *variable, const char *constant)
{
    Arena *arena = unit->arena;
    const char *index = variable ? arena_printf(arena, "%s + %s", variable, constant) : constant;
    if (!unit->is_gnu_process)
        return arena_printf(arena, "inlay_count_one(__inlay_own, %s)", index);
    /* Were it not volatile, the count would wait in a register until its loop ends, and a kill would lose it. */
    if (!unit->syntax->compiler->is_x86_64)
        return arena_printf(arena, "(void)((volatile inlay_word *)__inlay_own)[%s]++", index);
    /* A signal cannot split one instruction. The compiler is not told that it writes memory, so it optimises the
     * program's own loads and stores as it would without. */
    return arena_printf(arena, "__extension__({" ASSEMBLY "(\"%s\" :: \"i\"(8 * (%s)), \"r\"(__inlay_own)%s);})",
                        variable ? "{incq %c0(%1,%2,8)|inc qword ptr [%1+%2*8+%c0]}"
                                 : "{incq %c0(%1)|inc qword ptr [%1+%c0]}",
                        constant, variable ? arena_printf(arena, ", \"r\"(%s)", variable) : "");
}

static const char *with_unique_name(const Unit *unit, const char *code)
{
    Buffer out = {.arena = unit->arena};
    for (; *code; code++)
        if (*code == '$')
            put_code(&out, "__inlay_counters_%" PRIx64, unit->map.content_hash);
        else
            put_u8(&out, (uint8_t)*code);
    put_u8(&out, 0);
    return (const char *)out.data;
}

const char *counters_declaration(const Unit *unit, bool has_counting_callers)
{
    const Access *access = access_for(unit);
    return with_unique_name(unit, has_counting_callers && access->trusting ? access->trusting : access->checking);
}

void define_counters(Unit *unit)
{
    unit->spare_count = unit->is_gnu_process ? unit->counter_count + unit->sites.count + 1 : 0;
    put_code(&unit->prelude, "%s", with_unique_name(unit, access_for(unit)->prelude));
    if (unit->syntax->compiler->has_openmp) /* a region may be forbidden to name variables */
        put_code(&unit->prelude, "static __inline__ inlay_word *__inlay_find(void) { %s return __inlay_own; }\n",
                 counters_declaration(unit, false));
}
