/* counters.c: each thread has counters of its own, so a count is a plain addition.
 *
 * In a Linux process, with gcc or clang, a thread-local pointer leads to them. It starts out at some spare counters,
 * and a function that finds it so has the runtime supply real ones. Everywhere else a function asks the runtime each
 * time, and the port does the adding, in whatever way is safe from its interrupts. */
#include "source/unit.h"

#include <stdlib.h>

const char *count_probe(const Unit *unit, const char *variable, const char *constant)
{
    Arena *arena = unit->arena;
    const char *index = variable ? arena_printf(arena, "%s + %s", variable, constant) : constant;
    if (!unit->is_gnu_process)
        return arena_printf(arena, "inlay_count_one(inlay_own, %s)", index);
    const char *base = getenv("RELOAD") ? "inlay_counters" : "inlay_own";
    if (!unit->syntax->compiler->is_x86_64 || getenv("PLAIN"))
        return arena_printf(arena, "(void)%s[%s]++", base, index);
    /* One instruction cannot be split by a signal, nor be put off until a loop ends. The compiler is not told that it
     * writes memory, so it optimises the program's own loads and stores as it would without. */
    return arena_printf(arena, "__extension__({__asm__ __volatile__(\"%s\" :: \"i\"(8 * (%s)), \"r\"(%s)%s);})",
                        variable ? "{incq %c0(%1,%2,8)|inc qword ptr [%1+%2*8+%c0]}"
                                 : "{incq %c0(%1)|inc qword ptr [%1+%c0]}",
                        constant, base, variable ? arena_printf(arena, ", \"r\"(%s)", variable) : "");
}

void declare_counters(Unit *unit, UnitFunction *function)
{
    if (!unit->is_gnu_process)
        put_code(&function->declarations, "inlay_word *inlay_own = inlay_counters_of(&inlay_unit);");
    else if (function->has_counting_callers)
        put_code(&function->declarations, "inlay_word *inlay_own = inlay_counters;");
    else
        put_code(&function->declarations, "inlay_word *inlay_own = __builtin_expect(inlay_counters != inlay_spares, 1) "
                                          "? inlay_counters : inlay_attach();");
}

void define_counters(Unit *unit)
{
    if (!unit->is_gnu_process)
        return;
    unit->spare_count = unit->counter_count + unit->sites.count + 1;
    put_code(
        &unit->prelude,
        "static __thread inlay_word *inlay_counters = inlay_spares;\n"
        "static __attribute__((noinline, cold, no_instrument_function)) inlay_word *inlay_attach(void)\n"
        "{ inlay_word *own = inlay_counters_of(&inlay_unit); return inlay_counters = own ? own : inlay_spares; }\n");
}
