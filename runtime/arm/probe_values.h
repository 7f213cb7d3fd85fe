/* probe_values.h: how the probes' runtime comes by values on ARM, with or without an operating system. */
#ifndef INLAY_RUNTIME_ARM_PROBE_VALUES_H
#define INLAY_RUNTIME_ARM_PROBE_VALUES_H

#include "abi/arm.h"
#include "abi/module.h"
#include "abi/script.h"
#include "runtime/arm/conditions.h"

#include <stdarg.h>

static inline bool is_taken(uint32_t condition, uint64_t flags, uint64_t value)
{
    return condition & ARM_TESTS_ZERO ? (value != 0) == condition % 2 : arm_condition_holds(condition, flags);
}

/* measure.c */
#define HAS_OWN_FORMULAS
uint32_t inlay_own_value(const ScriptFormula *formula, uint64_t base, uint64_t index, const ModuleData *module);

/* A function with variable arguments gets its doubles among the others. */
typedef int Doubles;

static inline void save_doubles(Doubles *doubles)
{
    *doubles = 0;
}

static inline uint64_t next_double(const Doubles *doubles, va_list *arguments)
{
    (void)doubles;
    return va_arg(*arguments, uint64_t);
}

#endif
