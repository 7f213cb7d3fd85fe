/* inlay/instrument.h: say what is to happen where. Include <inlay/tool.h> rather than this.
 *
 * Each request takes a point in the code and some values. Requests for one point take effect in the order in which
 * they were made. A signal never comes between them: its handler waits until they are done. */
#ifndef INLAY_INSTRUMENT_H
#define INLAY_INSTRUMENT_H

#include <inlay/code.h>
#include <inlay/probe.h>

/* Points. The members of this and of the next two types are Inlay's own. */
typedef struct {
    InlayBlock block;
    uint32_t index, kind;
    uint32_t condition;
} InlayPoint;

InlayPoint inlay_before(InlayInstruction instruction);
/* When control goes on to the next instruction: a branch was not taken, or a call or system call has come back. */
InlayPoint inlay_after(InlayInstruction instruction);
/* When a branch is taken. For any other instruction this is the same as before it, except that on ARM a call, a return
 * or an indirect jump can have a condition too; then it is before it, but only if that holds. */
InlayPoint inlay_on_taken(InlayInstruction instruction);
/* Once for each run of the block, wherever in it that is cheapest. Its values can be about any of its instructions. */
InlayPoint inlay_in_block(InlayBlock block);
/* When control comes to the block from outside its function; see inlay_block_arrivals. */
InlayPoint inlay_on_arrival(InlayBlock block);
/* When the function is called or jumped to, but not when it loops back to its own start. */
InlayPoint inlay_on_entry(InlayFunction function);
/* Before it returns or makes a direct tail call. To see its result in every case, use inlay_wrap. */
InlayPoint inlay_on_exit(InlayFunction function);

/* A site is a place in the code that the results can know by name, with any facts that the tool attaches to it. Each
 * thread has a word of its own for every site: see inlay_count and inlay_site_word. */
typedef struct {
    InlayModule *module;
    uint32_t id;
} InlaySite;

InlaySite inlay_site(InlayInstruction instruction);
/* The bytes are copied, and must hold no pointers. The results find them aligned for any integer. */
void inlay_attach(InlaySite site, const void *facts, size_t size);

/* Values. Each is 64 bits. */
typedef struct {
    uint64_t first, second, third, fourth;
} InlayValue;

InlayValue inlay_constant(uint64_t number);
InlayValue inlay_site_id(InlaySite site); /* it fits in 32 bits, is never 0, and is unique in the process */

/* These are about an instruction, which must be the point's own, or an earlier one in its block. Addresses are those
 * in the process, and never those of moved code: to ask where a function returns to turns on `rewrite --precise`. */
InlayValue inlay_pc(InlayInstruction instruction);
InlayValue inlay_address_of(InlayOperand operand); /* of the lowest byte that is touched */
InlayValue inlay_size_of(InlayOperand operand);    /* from there to the highest */
InlayValue inlay_is_taken(InlayInstruction branch);
InlayValue inlay_target_of(InlayInstruction transfer); /* where it leads if it is taken */

/* These are as they stand at the point. */
InlayValue inlay_register(unsigned dwarf_number); /* a general register */
InlayValue inlay_stack_pointer(void);
/* The same, but as if every call pushed a word, as on x86. So on any target it is alike at a function's entry and its
 * return, and a word higher just before and after the call. */
InlayValue inlay_stack_level(void);
InlayValue inlay_argument(unsigned index); /* at an entry or before a call: an integer or a pointer, counted from 0 */
InlayValue inlay_return_address(void);     /* at a function's entry, or before a return */
InlayValue inlay_result(void);             /* before a return, or after a call or a system call */
InlayValue inlay_system_number(void);      /* before a system call */
InlayValue inlay_system_argument(unsigned index);
InlayValue inlay_thread_value(void); /* as inlay_thread() gives it */
InlayValue inlay_time_value(void);   /* as inlay_time() gives it */
/* The instructions that the thread has executed. The tool must set `counts_instructions`. */
InlayValue inlay_executed(void);

/* Asks for the exact count, in each thread, of the function's entries and of all its edges, blocks and instructions.
 * Inlay places as few counters as determine them all, and `inlay report` works out the rest. */
void inlay_count_flow(InlayFunction function);

/* Adds 1 to the word of a new site. The tool's `counted` function gets the sums. */
InlaySite inlay_count(InlayPoint point);

/* Appends a record of a new site, with up to INLAY_MOST_VALUES values, for the tool's `record` or `records`. */
#define inlay_record(...) inlay_record_values(INLAY_FIRST_(__VA_ARGS__, ), INLAY_VALUES_(__VA_ARGS__, (InlayValue){0}))
InlaySite inlay_record_values(InlayPoint point, const InlayValue *values, size_t count);

/* inlay_call(point, probe, values...) runs a probe with up to 6 values. One that is short, and neither calls a function
 * nor uses the stack, is put in line. Any other is called on a stack of Inlay's own. The program notices neither. */
#define inlay_call(point, ...) inlay_call_values(point, INLAY_PROBE_AND_VALUES_(__VA_ARGS__))
void inlay_call_values(InlayPoint point, InlayProbe probe, const InlayValue *values, size_t count);

/* inlay_if(point, condition, values...) runs a condition, and gives a point that is reached only if that returns true.
 * Use the new point at once. What happens there is kept out of the usual path. */
#define inlay_if(point, ...) inlay_if_values(point, INLAY_PROBE_AND_VALUES_(__VA_ARGS__))
InlayPoint inlay_if_values(InlayPoint point, InlayProbe condition, const InlayValue *values, size_t count);

/* inlay_snippet(point, bytes, size, values...) puts machine code in line. It gets the values as a function would, and
 * may change any general register and the flags. It must not touch the stack, call, or branch out of itself. */
#define inlay_snippet(point, bytes, ...) inlay_snippet_values(point, bytes, INLAY_PROBE_AND_VALUES_(__VA_ARGS__))
void inlay_snippet_values(InlayPoint point, const void *bytes, size_t size, const InlayValue *values, size_t count);

/* Changing what the program does. */

/* inlay_set(point, destination, probe, values...) stores what a probe returns. The destination is inlay_register,
 * inlay_result, inlay_system_number, or an argument that is passed in a register; it cannot be the stack pointer. */
#define inlay_set(point, destination, ...) inlay_set_values(point, destination, INLAY_PROBE_AND_VALUES_(__VA_ARGS__))
void inlay_set_values(InlayPoint point, InlayValue destination, InlayProbe probe, const InlayValue *values,
                      size_t count);

/* Leaves an instruction out. It can be a call, a system call or a branch, but not a jump or a return. */
void inlay_skip(InlayInstruction instruction);

/* inlay_replace(function, probe, values...) runs a probe instead of the function, and returns what that returns. */
#define inlay_replace(function, ...) inlay_replace_values(function, INLAY_PROBE_AND_VALUES_(__VA_ARGS__))
void inlay_replace_values(InlayFunction function, InlayProbe probe, const InlayValue *values, size_t count);

/* inlay_wrap(point, leaving, entering, values...) runs the probe `entering` at a point that is a function's entry, or
 * is before a call. When that call returns, even by way of tail calls, `leaving` gets its result and what `entering`
 * returned. It does not run for a call that is left by longjmp or an exception. */
#define inlay_wrap(point, leaving, ...) inlay_wrap_values(point, leaving, INLAY_PROBE_AND_VALUES_(__VA_ARGS__))
void inlay_wrap_values(InlayPoint point, InlayProbe leaving, InlayProbe entering, const InlayValue *values,
                       size_t count);

/* A list ends with a spare item, since C has no empty arrays. Its type makes a number without inlay_constant an error.
 */
#define INLAY_FIRST_(first, ...) first
#define INLAY_VALUES_(first, ...)                                                                                      \
    (const InlayValue[]){__VA_ARGS__}, sizeof((const InlayValue[]){__VA_ARGS__}) / sizeof(InlayValue) - 1
#define INLAY_PROBE_AND_VALUES_(...) INLAY_FIRST_(__VA_ARGS__, ), INLAY_VALUES_(__VA_ARGS__, (InlayValue){0})

#endif
