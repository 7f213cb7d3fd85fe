/* script.c: carry out a script (abi/script.h). The machine's entry has put the program's registers and flags in the
 * thread's scratch, and takes them from there afterwards. */
#include "runtime/probe/probe.h"

#include "runtime/script/steps.h"

typedef uint64_t Probe(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
typedef uint64_t __attribute__((aligned(4), may_alias)) RecordedValue;

static inline uint64_t *place_of(ProbeThread *thread, Source source)
{
    return source < FIRST_CAPTURED ? &thread->scratch.saved[source]
                                   : &thread->scratch.captured[source - FIRST_CAPTURED];
}

static inline uint64_t value_of(ProbeThread *thread, Source source)
{
    return source == NO_SOURCE ? 0 : *place_of(thread, source);
}

static inline uint64_t *word_at(ProbeThread *thread, uintptr_t offset)
{
    return (uint64_t *)((char *)thread + offset);
}

static uint64_t sum_of(ProbeThread *thread, const ScriptFormula *formula)
{
    uint64_t index = value_of(thread, formula->index);
    if (formula->traits & FORMULA_HAS_NARROW_INDEX)
        index = formula->traits & FORMULA_HAS_SIGNED_INDEX ? (uint64_t)(int32_t)index : (uint32_t)index;
    uint64_t sum = value_of(thread, formula->base) + index * formula->scale + (uint64_t)formula->offset;
#ifdef PROGRAM_THREAD_POINTER
    if (formula->traits & FORMULA_IN_THREAD)
        sum += PROGRAM_THREAD_POINTER;
#endif
    if (formula->traits & FORMULA_IS_ALIGNED)
        sum &= -(uint64_t)formula->scale;
    return formula->traits & FORMULA_IS_NARROW ? (uint32_t)sum : sum;
}

static uint64_t evaluate(ProbeThread *thread, const ModuleData *module, const ScriptFormula *formula)
{
    enum { ADDRESS_BITS = 48 };
    uint64_t offset = (uint64_t)formula->offset, value;
#ifdef HAS_OWN_FORMULAS
    if (formula->traits & FORMULA_IS_OWN)
        return inlay_own_value(formula, value_of(thread, formula->base), value_of(thread, formula->index), module);
#endif
    if (formula->kind == FORMULA_SUM)
        value = sum_of(thread, formula);
    else if (formula->kind == FORMULA_ORIGINAL || formula->kind == FORMULA_SITE)
        value = (uintptr_t)offset + (formula->kind == FORMULA_SITE ? module->counter_shift : module->base);
    else if (formula->kind == FORMULA_TAKEN)
        value = is_taken((uint32_t)offset, thread->scratch.flags, value_of(thread, formula->base));
    else if (formula->kind == FORMULA_SYSTEM_RESULT)
        value = value_of(thread, formula->index) ? -value_of(thread, formula->base) : value_of(thread, formula->base);
    else if (formula->kind == FORMULA_WORD)
        value = *word_at(thread, (uintptr_t)offset);
    else
        value = formula->kind == FORMULA_TIME ? inlay_time() : thread_executed(thread) + offset;
    if (formula->traits & FORMULA_IS_SIGNED_POINTER)
        value %= UINT64_C(1) << ADDRESS_BITS;
    return formula->traits & FORMULA_LOADS ? *(const uintptr_t *)(uintptr_t)value : value;
}

static const ScriptFormula *formulas_of(const ScriptStep *step)
{
    return (const ScriptFormula *)(step + 1);
}

static const ScriptStep *step_after(const ScriptStep *step)
{
    return (const ScriptStep *)(formulas_of(step) + step->value_count);
}

static const ModuleData *module_of(const Script *script)
{
    return (const ModuleData *)((const char *)script + script->data);
}

static void count(ProbeThread *thread, const ModuleData *module, const ScriptStep *step)
{
    ++*word_at(thread, (uintptr_t)step->subject + module->counter_shift);
}

static void record(ProbeThread *thread, const ModuleData *module, const ScriptStep *step)
{
    uint32_t *head = (uint32_t *)thread->cursor;
    RecordedValue *values = (RecordedValue *)(head + 1);
    *head =
        (uint32_t)step->value_count << RECORD_ID_BITS | (uint32_t)((uintptr_t)step->subject + module->counter_shift);
    for (size_t i = 0; i < step->value_count; i++)
        values[i] = evaluate(thread, module, &formulas_of(step)[i]);
    __atomic_store_n(&thread->cursor, (uintptr_t)(values + step->value_count), __ATOMIC_RELEASE);
}

static uint64_t call(ProbeThread *thread, const ModuleData *module, const ScriptStep *step)
{
    uint64_t *values = thread->scratch.arguments;
    for (size_t i = 0; i < step->value_count; i++)
        values[i] = evaluate(thread, module, &formulas_of(step)[i]);
    return ((Probe *)(uintptr_t)step->probe)(values[0], values[1], values[2], values[3], values[4], values[5]);
}

static void set(ProbeThread *thread, const ScriptStep *step, uint64_t value)
{
    if (step->subject == NO_SOURCE)
        *(uintptr_t *)((uintptr_t)thread->scratch.saved[STACK_POINTER] + (uintptr_t)step->amount) = (uintptr_t)value;
    else
        *place_of(thread, (Source)step->subject) = step->subject < FIRST_CAPTURED ? (uintptr_t)value : value;
}

/* Gives how many of the next steps to leave out. */
static inline int32_t take_step(ProbeThread *thread, const ModuleData *module, const ScriptStep *step)
{
    if (step->kind <= ACTION_COUNT_SITE)
        count(thread, module, step);
    else if (step->kind == ACTION_ADD)
        *word_at(thread, (uintptr_t)step->subject) += (uint64_t)step->amount;
    else if (step->kind == ACTION_RECORD)
        record(thread, module, step);
    else if (step->kind == ACTION_CALL)
        call(thread, module, step);
    else if (step->kind == ACTION_IF)
        return (uint8_t)call(thread, module, step) ? 0 : step->amount;
    else if (step->kind == ACTION_SET)
        set(thread, step, call(thread, module, step));
    else
        *place_of(thread, (Source)step->amount) = *place_of(thread, (Source)step->subject);
    return 0;
}

void inlay_run_script(const Script *script)
{
    ProbeThread *thread = this_thread();
    const ModuleData *module = module_of(script);
    const ScriptStep *step = (const ScriptStep *)(script + 1);
    int32_t skipped = 0;
    for (uint32_t i = 0; i < script->step_count; i++, step = step_after(step))
        skipped = skipped ? skipped - 1 : take_step(thread, module, step);
}

void inlay_run_counts(const Script *script)
{
    const ScriptStep *step = (const ScriptStep *)(script + 1);
    for (uint32_t i = 0; i < script->step_count; i++, step = step_after(step))
        if (step->kind == ACTION_COUNT)
            count(this_thread(), module_of(script), step);
}

uint64_t *inlay_site_word(uint64_t site_id)
{
    return word_at(this_thread(), (uintptr_t)site_id);
}

uint64_t inlay_time(void)
{
    return read_ticks();
}
