/* unit.h: one preprocessed file while it is instrumented, and what a kind of instrumentation has to supply.
 *
 * A unit is a module of the profile. Its addresses number its functions' steps (control.h). Its map goes into the
 * program as a constant, which the runtime copies into the profile. */
#ifndef INLAY_SOURCE_UNIT_H
#define INLAY_SOURCE_UNIT_H

#include "profile/map.h"
#include "source/control.h"

#include <inlay/tool.h>

typedef struct Unit Unit;

typedef struct {
    const SourceFunction *source;
    uint64_t address;
    Control control; /* with the slots for its probes */
    RegionGraph graph;
    uint32_t counter_count;
    bool has_counting_callers;  /* only instrumented functions of this unit call it */
    Buffer declarations;        /* C that goes before its body, and so before any probe */
    Buffer region_declarations; /* the same for each OpenMP region in it */
    Buffer ending;              /* C that goes after its body */
} UnitFunction;

typedef struct {
    InlayTool definition; /* only its name, summary, options and `configure` */
    /* Gives NULL; or else why it cannot be done, having changed nothing but `function`. */
    const char *(*instrument)(Unit *unit, UnitFunction *function);
    /* If there is one, it runs after the last function. */
    void (*finish)(Unit *unit);
    /* Instead of those two, for a tool with a runtime of its own: makes all the edits and all the prelude. */
    void (*rewrite)(Unit *unit);
} SourceTool;

typedef struct {
    const SourceTool *tool;
    const char *identity; /* of the tool with its options, for the profile */
    const char *module;   /* or NULL for the path of the source file */
    bool (*is_selected)(const char *function, const char *file, const char *module);
    bool is_plain; /* use nothing but C99 */
    bool has_port; /* the user has chosen one */
    Port port;
} UnitOptions;

struct Unit {
    Arena *arena;
    const UnitOptions *options;
    const Syntax *syntax;
    Edits edits;
    Returns returns;
    ModuleMap map;
    uint32_t counter_count; /* of the functions so far */
    SiteList sites;
    uint32_t *file_numbers; /* for each file of the text: its index in the map plus 1, once it has one */
    bool is_gnu_process;    /* probes can use GNU C, thread-local variables and constructors */
    size_t spare_count;
    Buffer prelude;       /* C that goes before the text, and after `__inlay_unit` */
    const char *settings; /* the initialiser of the `settings` in runtime/source/probes.h */
};

/* The tools in turn, and then NULL. */
const SourceTool *source_tool(size_t index);
extern const SourceTool source_count, source_paths, source_calls, source_trace, source_formula;

/* The instrumented text, or nothing if no function is selected. A function with an obstacle is left as it was, and
 * gets one if it cannot be instrumented. */
Slice instrument_unit(Arena *arena, Syntax *syntax, const UnitOptions *options);

void put_code(Buffer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* counters.c: the C that reaches the calling thread's counters. */

/* An expression that adds 1 to the unit's counter whose index is the sum of these. `variable` can be NULL. */
const char *count_probe(const Unit *unit, const char *variable, const char *constant);
/* Any function with such probes starts with this, and its unit needs the definitions. */
const char *counters_declaration(const Unit *unit, bool has_counting_callers);
void define_counters(Unit *unit);

/* firmware.c */
/* Gives NULL, or why the function can have no probes in firmware. */
const char *obstacle_in_firmware(Unit *unit, const SourceFunction *function);
/* Has the profile written when the function ends the program. */
void finish_on_exit(Unit *unit, UnitFunction *function);

/* count.c. For tools that count flow besides what else they do. */
const char *count_flow(Unit *unit, UnitFunction *function);

#endif
