/* inlay/tool.h: the interface that Inlay's tools are written to. docs/writing-tools.md is the tutorial.
 *
 * A tool is one C file in three parts, which share no variables:
 *
 *     where     runs in `inlay` as each module is translated     inlay/code.h, inlay/instrument.h
 *     probes    run in the program                               inlay/probe.h
 *     results   run in `inlay`, on counters and records          inlay/results.h
 *
 * This one prints the address of every store:
 *
 *     static void instruction(InlayInstruction at)
 *     {
 *         for (size_t i = 0; i < inlay_operand_count(at); i++)
 *             if (inlay_operand(at, i).writes)
 *                 inlay_record(inlay_before(at), inlay_address_of(inlay_operand(at, i)));
 *     }
 *
 *     static void record(InlayRecord store) { printf("%#lx\n", store.values[0]); }
 *
 *     INLAY_TOOL(stores, .instruction = instruction, .record = record);
 *
 * Translations are cached, so the first part may not run at all, and must depend only on the code and the options. */
#ifndef INLAY_TOOL_H
#define INLAY_TOOL_H

#include <inlay/instrument.h>
#include <inlay/results.h>

typedef struct {
    const char *name;
    const char *fallback; /* its value if the user gives none; can be NULL */
    const char *summary;
} InlayOption;

/* Every member but the name can be left out. */
typedef struct {
    const char *name;
    const char *summary;
    const InlayOption *options; /* they end with one that has no name */
    bool counts_instructions;   /* for inlay_executed and inlay_set_alarm */
    void (*configure)(void);    /* runs before all else, to check the options */

    /* Where: each runs for everything of its kind, in the order of the code. */
    void (*instrument)(InlayModule *module);
    void (*function)(InlayFunction function);
    void (*block)(InlayBlock block);
    void (*instruction)(InlayInstruction instruction);

    /* Results, in this order. */
    void (*start)(void);
    void (*record)(InlayRecord record);
    void (*records)(InlayBatch *batch); /* instead, for speed */
    void (*thread_end)(InlayThread *thread);
    void (*counted)(const InlayThread *thread, InlaySiteInfo *site, uint64_t word); /* for each that is not 0 */
    void (*finish)(void);
} InlayTool;

/* Defines the tool with the name `identifier`. The other arguments are members of InlayTool. */
#if defined INLAY_IN_PROGRAM && !defined INLAY_SURVEY_
#define INLAY_TOOL(identifier, ...)                                                                                    \
    __attribute__((unused)) static const InlayTool inlay_tool_##identifier = {.name = #identifier, __VA_ARGS__}
#else
#define INLAY_TOOL(identifier, ...) const InlayTool inlay_tool_##identifier = {.name = #identifier, __VA_ARGS__}
#endif

/* Options, for the first part and the results. The user gives them as in `-t NAME,key=value,key`; a key alone means
 * "yes". An option that has no value is NULL, 0 or false, and one whose value makes no sense fails the tool. */
const char *inlay_option(const char *name);
/* It can end in K, M or G, for powers of 1,024, or be written as 1e6. */
uint64_t inlay_option_number(const char *name);
/* A number and a unit, as in 1.5ms. The units are ns, us, ms and s. */
uint64_t inlay_option_nanoseconds(const char *name);
bool inlay_option_flag(const char *name);

/* In `configure`: gives an INLAY_SETTING variable, in the program too, the value that it has here. */
#define INLAY_SET(variable)                                                                                            \
    do {                                                                                                               \
        __attribute__((used)) static const char inlay_sets_##variable[] = #variable;                                   \
        inlay_set_variable(inlay_sets_##variable, &(variable), sizeof(variable));                                      \
    } while (0)
void inlay_set_variable(const char *name, const void *value, size_t size);

/* In `configure`: overrides `counts_instructions`, for a tool that needs the count only with some options. */
void inlay_count_instructions(bool counts);

/* In `configure`: the first part also depends on these bytes, such as a file's, so the cache must know of them. */
void inlay_depend_on(const void *bytes, size_t size);

/* Makes the command fail, with this message, once the tool's present function has returned. */
void inlay_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
