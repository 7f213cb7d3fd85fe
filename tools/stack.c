/* stack.c: how deep each thread's stack gets, and which return addresses are overwritten.
 *
 * A frame notes how many bytes were in use on entry, so the figure carries over to a signal stack and survives a stack
 * that moves. Depth is sampled on entry and after each instruction that lowers the stack pointer. A sample that would
 * be a peak, but does not follow on from the last, comes from another real stack and is not believed.
 *
 * A frame also notes its return address. Only a return that matches the frame's stack pointer is checked, which leaves
 * out longjmp, exceptions and switches of coroutines. */
#include <inlay/tool.h>

#include <inttypes.h>

typedef struct __attribute__((packed, aligned(4))) {
    uint32_t calls;          /* in progress, up to this one */
    uint64_t bytes;          /* in use on entry, with the return address */
    uint64_t return_address; /* or 0, which is not checked */
} FrameState;

#include "common/frames_watch.h"

enum {
    LONGEST_PUSHES = 256,       /* in bytes, of a run that gets one sample */
    LONGEST_UNSEEN = 64 * 1024, /* of the frames of unobserved code, or the kernel's for a signal */
    MOST_REPORTS = 1000,        /* by one thread */
};

typedef struct {
    uint64_t size;
    uint64_t function;
} Peak;

INLAY_PER_THREAD Peak most_bytes, most_calls;
INLAY_PER_THREAD uint64_t sp_before; /* the latest instruction that may lower it by any amount */
INLAY_PER_THREAD uint64_t reports;

static inline uint64_t bytes_at(const Frame *frame, uint64_t sp)
{
    return frame->state.bytes + (frame->sp - sp);
}

static void note_peak(Peak *peak, uint64_t size, uint32_t function)
{
    if (size > peak->size)
        *peak = (Peak){size, function};
}

static void frames_will_change(uint64_t clock)
{
    (void)clock;
}

static void frame_opened(Frame *frame, bool is_at_start)
{
    (void)is_at_start;
    const Frame *caller = frame - 1;
    while (is_marker(caller))
        caller--;
    if (caller->sp == frame->sp)
        return;
    uint64_t bytes = bytes_at(caller, frame->sp);
    bool follows_on = frame->sp < caller->sp && caller->sp < UNKNOWN_SP && bytes <= most_bytes.size + LONGEST_UNSEEN;
    frame->state = (FrameState){caller->state.calls + 1, follows_on ? bytes : caller->state.bytes + sizeof bytes, 0};
    note_peak(&most_bytes, frame->state.bytes, frame->function);
    note_peak(&most_calls, frame->state.calls, frame->function);
}

static void frames_closed(Frame *first, Frame *last)
{
    (void)first, (void)last;
}

/* A stack that comes from another thread is already in use. */
static void frames_resumed(Frame *bottom, Frame *top, bool is_foreign)
{
    if (is_foreign && top > bottom) {
        note_peak(&most_bytes, top->state.bytes, top->function);
        note_peak(&most_calls, top->state.calls, top->function);
    }
}

INLAY_CONDITION(try_entering, uint64_t sp, uint64_t function, uint64_t return_address)
{
    Frame *top = top_frame, *frame = next_frame(sp);
    if (!frame)
        return true;
    uint64_t bytes = bytes_at(top, sp);
    uint32_t calls = top->state.calls + (sp != top->sp);
    if (bytes > most_bytes.size || calls > most_calls.size)
        return true;
    *frame = (Frame){sp, (uint32_t)function, {calls, bytes, return_address}};
    top_frame = frame;
    return false;
}

INLAY_PROBE(enter, uint64_t sp, uint32_t function, uint64_t return_address, uint64_t pc)
{
    enter_function(sp, function, pc);
    top_frame->state.return_address = return_address;
}

INLAY_PROBE(note_sp, uint64_t sp)
{
    sp_before = sp;
}

INLAY_CONDITION(is_deeper, uint64_t sp)
{
    return bytes_at(top_frame, sp) > most_bytes.size;
}

static void deepen(uint64_t before, uint64_t sp)
{
    if (!is_marker(top_frame) && sp < top_frame->sp && bytes_at(top_frame, before) <= most_bytes.size + LONGEST_PUSHES)
        note_peak(&most_bytes, bytes_at(top_frame, sp), top_frame->function);
}

INLAY_PROBE(deepen_by_pushes, uint64_t sp)
{
    deepen(sp, sp);
}

INLAY_PROBE(deepen_by_any, uint64_t sp)
{
    deepen(sp_before, sp);
}

/* The record outlives the crash that is likely to follow. */
static void check_frame(Frame *frame, uint64_t return_address)
{
    uint64_t expected = frame->state.return_address;
    if (expected && expected != return_address && reports++ < MOST_REPORTS)
        inlay_emit(frame->function, (const uint64_t[]){expected, return_address}, 2);
    frame->state.return_address = 0;
}

INLAY_CONDITION(try_leaving, uint64_t sp, uint64_t return_address)
{
    if (top_frame->sp != sp || top_frame->state.return_address != return_address)
        return true;
    top_frame = below_run(top_frame);
    return false;
}

INLAY_PROBE(leave, uint64_t sp, uint64_t return_address)
{
    if (top_frame->sp == sp)
        check_frame(top_frame, return_address);
    leave_function(sp);
}

INLAY_PROBE(leave_unchecked, uint64_t sp)
{
    leave_function(sp);
}

INLAY_CONDITION(is_overwritten_at_jump, uint64_t sp)
{
    return top_frame->sp == sp && top_frame->state.return_address != *(const uintptr_t *)(uintptr_t)sp;
}

INLAY_PROBE(check_top_frame, void)
{
    uint64_t return_address;
    if (inlay_read(&return_address, top_frame->sp, sizeof return_address) == sizeof return_address)
        check_frame(top_frame, return_address);
}

INLAY_ON(thread_end, void)
{
    forget_frames();
}

static bool is_opcode(InlayInstruction instruction, const char *opcode)
{
    return strcmp(inlay_opcode(instruction), opcode) == 0;
}

static bool is_push(InlayInstruction instruction)
{
    return inlay_class(instruction) == INLAY_MOVE && inlay_operand_count(instruction) && is_opcode(instruction, "push");
}

/* A compiler makes room with these. One that only reads the stack pointer costs a needless sample. */
static bool may_lower_sp(InlayInstruction instruction)
{
    static const char *const opcodes[] = {"sub", "add", "and", NULL};
    return inlay_class(instruction) == INLAY_INTEGER && !inlay_operand_count(instruction) &&
           is_among(inlay_opcode(instruction), opcodes) && strstr(inlay_disassembly(instruction), "rsp");
}

/* A call into the middle of a function is a thunk's, which is free to change where it returns. */
static void watch_entry(InlayBlock block, InlayValue function)
{
    InlayInstruction first = inlay_instruction(block, 0);
    bool is_thunk = first.address != inlay_function_address(inlay_block_function(block));
    InlayValue sp = inlay_stack_level(), return_address = is_thunk ? inlay_constant(0) : inlay_return_address();
    inlay_call(inlay_if(inlay_on_arrival(block), try_entering, sp, function, return_address), enter, sp, function,
               return_address, inlay_pc(first));
}

/* Whether the return's own block pushes the address, as setcontext does. */
static bool is_jump_by_return(InlayInstruction instruction)
{
    for (size_t i = instruction.index; i--;) {
        InlayInstruction earlier = inlay_instruction(instruction.block, i);
        if (is_push(earlier))
            return true;
        if (is_opcode(earlier, "pop") || is_opcode(earlier, "leave") || may_lower_sp(earlier))
            break;
    }
    return false;
}

static void watch_return(InlayInstruction instruction)
{
    InlayValue sp = inlay_stack_level(), address = inlay_return_address();
    if (is_jump_by_return(instruction))
        inlay_call(inlay_before(instruction), leave_unchecked, sp);
    else
        inlay_call(inlay_if(inlay_before(instruction), try_leaving, sp, address), leave, sp, address);
}

static void watch_growth(InlayBlock block)
{
    InlayValue sp = inlay_stack_level();
    for (size_t i = 0, count = inlay_instruction_count(block); i < count; i++) {
        InlayInstruction instruction = inlay_instruction(block, i);
        if (may_lower_sp(instruction)) {
            inlay_call(inlay_before(instruction), note_sp, sp);
            inlay_call(inlay_if(inlay_after(instruction), is_deeper, sp), deepen_by_any, sp);
        } else if (is_push(instruction) && !(i + 1 < count && is_push(inlay_instruction(block, i + 1)))) {
            inlay_call(inlay_if(inlay_after(instruction), is_deeper, sp), deepen_by_pushes, sp);
        }
    }
}

/* A function that makes a tail call, or that the compiler's own guard stops, never comes to its return. */
static void watch_other_exits(InlayInstruction last)
{
    InlayBlock target;
    bool is_direct = inlay_block_at(last.block.module, inlay_branch_target(last), &target);
    const char *callee = is_direct && !*inlay_import_name(last) ? inlay_function_name(inlay_block_function(target))
                                                                : inlay_import_name(last);
    if (inlay_class(last) == INLAY_CALL && strncmp(callee, "__stack_chk_fail", strlen("__stack_chk_fail")) == 0)
        inlay_call(inlay_before(last), check_top_frame);
    else if (inlay_class(last) == INLAY_JUMP && is_direct &&
             inlay_block_function(target).id != inlay_block_function(last.block).id)
        inlay_call(inlay_if(inlay_before(last), is_overwritten_at_jump, inlay_stack_level()), check_top_frame);
}

static void instrument_function(InlayFunction function)
{
    if (strcmp(inlay_module_target(function.module), "x86-64") != 0) {
        inlay_fail("%s: it knows only x86-64's frames; use -t calls", inlay_module_path(function.module));
        return;
    }
    watch_frames((FrameWatch){inlay_constant(0), watch_entry, watch_return, NULL, NULL}, function);
    for (size_t i = 0; !is_stub(function) && i < inlay_block_count(function); i++) {
        watch_growth(inlay_block(function, i));
        watch_other_exits(last_instruction(inlay_block(function, i)));
    }
}

static InlayTable *depths, *overwrites;
static uint64_t overwrite_count;
static InlayPlace first_overwritten;

static void start(void)
{
    depths = inlay_table("depth", "each thread's deepest stack, and the function that reached it",
                         (const InlayColumn[]){{"thread", INLAY_COLUMN_NUMBER},
                                               {"peak_bytes", INLAY_COLUMN_PEAK},
                                               {"peak_frames", INLAY_COLUMN_PEAK},
                                               {"function", INLAY_COLUMN_PLACE},
                                               {"innermost", INLAY_COLUMN_TEXT},
                                               {0}});
    overwrites = inlay_table("overwrite", "return addresses that changed while their function ran",
                             (const InlayColumn[]){{"function", INLAY_COLUMN_PLACE},
                                                   {"thread", INLAY_COLUMN_NUMBER},
                                                   {"expected", INLAY_COLUMN_ADDRESS},
                                                   {"found", INLAY_COLUMN_ADDRESS},
                                                   {"count", INLAY_COLUMN_COST},
                                                   {0}});
    overwrite_count = 0;
}

static void add_overwrite(InlayRecord record)
{
    if (record.count != 2)
        return;
    INLAY_ROW(overwrites, {.place = record.site->place}, {record.thread->number}, {record.values[0]},
              {record.values[1]}, {1});
    if (!overwrite_count++)
        first_overwritten = record.site->place;
}

static void add_thread(InlayThread *thread)
{
    Peak bytes = *INLAY_OF_THREAD(thread, most_bytes), calls = *INLAY_OF_THREAD(thread, most_calls);
    uint64_t reported = *INLAY_OF_THREAD(thread, reports);
    overwrite_count += reported > MOST_REPORTS ? reported - MOST_REPORTS : 0;
    if (calls.size)
        INLAY_ROW(depths, {thread->number}, {bytes.size}, {calls.size},
                  {.place = inlay_find_site(thread, bytes.function)->place},
                  {.text = inlay_place_function(inlay_find_site(thread, calls.function)->place)});
}

static void finish(void)
{
    if (overwrite_count)
        inlay_note("The return address of %s was overwritten (%" PRIu64 " in all); --by overwrite lists them.",
                   inlay_place_function(first_overwritten), overwrite_count);
}

INLAY_TOOL(stack, .summary = "find each thread's deepest stack, and overwritten return addresses",
           .function = instrument_function, .start = start, .record = add_overwrite, .thread_end = add_thread,
           .finish = finish);
