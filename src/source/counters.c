/* counters.c: each thread has counters of its own, so a count is a plain addition.
 *
 * In a Linux process, with gcc or clang, a thread-local pointer leads to them. It starts out at some spare counters,
 * and a function that finds it so has the runtime supply real ones. Everywhere else a function asks the runtime each
 * time, and the port does the adding, in whatever way is safe from its interrupts. */
#include "source/unit.h"

#include <stdlib.h>

const char *count_probe(const Unit *unit, const char *index)
{
    if (!unit->is_gnu_process)
        return arena_printf(unit->arena, "inlay_count_one(inlay_own, %s)", index);
    const char *base = getenv("RELOAD") ? "inlay_counters" : "inlay_own";
    if (!unit->syntax->compiler->is_x86_64 || getenv("PLAIN"))
        return arena_printf(unit->arena, "(void)%s[%s]++", base, index);
    /* One instruction cannot be split by a signal, nor be put off until a loop ends. The compiler is not told that it
     * writes memory, so it optimises the program's own loads and stores as it would without. */
    if (strspn(index, "0123456789") == strlen(index))
        return arena_printf(unit->arena,
                            "__extension__({__asm__ __volatile__(\"{incq %s*8(%%0)|inc qword ptr [%%0+%s*8]}\""
                            "::\"r\"(%s));})",
                            index, index, base);
    return arena_printf(unit->arena,
                        "__extension__({__asm__ __volatile__(\"{incq (%%0,%%1,8)|inc qword ptr [%%0+%%1*8]}\""
                        "::\"r\"(%s),\"r\"((unsigned long)(%s)));})",
                        base, index);
}

const char *count_probe_at(const Unit *unit, uint32_t index)
{
    return count_probe(unit, arena_printf(unit->arena, "%u", index));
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
