/* frames_watch.h: where the probes of the shadow stack (frames.h) go.
 *
 * A tool writes those for entries and returns, so that its own work shares their usual path. The rest are the same for
 * all. A stub, such as a PLT entry, gets no frame: the function that it leads to is called by the stub's caller. */
#ifndef INLAY_TOOLS_FRAMES_WATCH_H
#define INLAY_TOOLS_FRAMES_WATCH_H

#include "frames.h"
#include "functions.h"

#ifdef __linux__
#include <sched.h>
#include <sys/syscall.h>
#endif

typedef struct {
    InlayValue clock; /* for frames_will_change: inlay_executed, or any value if the tool does not use it */
    /* The probes that these ask for must do what enter_function and leave_function do. */
    void (*watch_entry)(InlayBlock block, InlayValue function);
    void (*watch_return)(InlayInstruction instruction);
    /* These two can be NULL. */
    void (*watch_stub)(InlayBlock block, InlayValue function);
    /* Where all code is observed, one probe after a call can do for the callee's return too. This gives the point that
     * is reached unless it has done what frame_come_back_to says. */
    InlayPoint (*watch_comeback)(InlayPoint point, InlayValue function);
} FrameWatch;

/* A jump in a longer function is taken to keep to its stack, which spares interpreters a probe on each dispatch. */
enum { MOST_BLOCKS_IN_SWITCHER = 8 };

static bool is_indirect_jump(InlayInstruction instruction)
{
    return inlay_class(instruction) == INLAY_JUMP && !inlay_branch_target(instruction);
}

/* The stubs of a static program, and the one that starts lazy binding, have no names. At most they push a word. */
static bool is_stub(InlayFunction function)
{
    if (*inlay_function_name(function))
        return is_named_stub(function);
    if (inlay_function_is_in_plt(function))
        return true;
    InlayBlock block = inlay_block(function, 0);
    InlayInstruction jump = last_instruction(block);
    for (size_t i = 0; i < jump.index; i++) {
        InlayInstruction instruction = inlay_instruction(block, i);
        if (inlay_class(instruction) != INLAY_NO_OP && inlay_operand_count(instruction) != 2)
            return false;
    }
    return is_indirect_jump(jump) && inlay_operand_count(jump);
}

#ifdef __linux__
INLAY_CONDITION(is_forking, uint64_t number, uint64_t flags)
{
#ifdef SYS_fork
    if (number == SYS_fork || number == SYS_vfork)
        return true;
#endif
    return number == SYS_clone && !(flags & CLONE_THREAD);
}

INLAY_CONDITION(is_ending_handler, uint64_t number)
{
#ifdef SYS_sigreturn
    if (number == SYS_sigreturn)
        return true;
#endif
    return number == SYS_rt_sigreturn;
}
#else /* In firmware, a system call is an exception like any other. */
INLAY_CONDITION(is_forking, void)
{
    return false;
}

INLAY_CONDITION(is_ending_handler, void)
{
    return false;
}
#endif

static void watch_arrival(const FrameWatch *watch, InlayPoint point, InlayValue function, unsigned arrivals)
{
    InlayValue sp = inlay_stack_level();
    if (watch->watch_comeback && (arrivals & INLAY_BY_RETURN))
        point = watch->watch_comeback(point, function);
    else if (arrivals & (INLAY_BY_RETURN | INLAY_BY_EXCEPTION))
        point = inlay_if(point, is_not_back_on_top, sp, function);
    else
        point = inlay_if(point, is_not_on_top, function);
    inlay_call(point, arrive, sp, function, inlay_constant(arrivals), watch->clock);
}

/* A new thread or process starts just after one. */
static void watch_system_call(const FrameWatch *watch, InlayInstruction call, InlayValue function)
{
    InlayValue number = inlay_system_number();
    inlay_call(inlay_if(inlay_before(call), is_forking, number, inlay_system_argument(0)), bequeath_frames,
               inlay_stack_level());
    inlay_call(inlay_if(inlay_before(call), is_ending_handler, number), end_handler, watch->clock);
    watch_arrival(watch, inlay_after(call), function, INLAY_BY_RETURN);
}

/* Before a call or a jump through the loader's tables, which may lead to unobserved code. */
static void watch_import(const FrameWatch *watch, InlayInstruction transfer)
{
    static const char *const switchers[] = {"swapcontext", "setcontext",    "longjmp", "_longjmp",
                                            "siglongjmp",  "__longjmp_chk", NULL};
    static const char *const forkers[] = {"fork", "_Fork", "forkpty", "daemon", NULL};
    if (inlay_module_sees_all(transfer.block.module))
        return;
    const char *name = inlay_import_name(transfer);
    InlayPoint point = inlay_on_taken(transfer);
    InlayValue sp = inlay_stack_level(), target = inlay_target_of(transfer);
    if (is_among(name, switchers))
        inlay_call(point, leap_to_switcher, sp, target);
    else if (is_among(name, forkers))
        inlay_call(point, bequeath_frames, sp);
    else if (inlay_class(transfer) == INLAY_JUMP)
        inlay_call(inlay_if(point, is_tail_call, sp), leap_to_import, sp, target, watch->clock);
}

/* Go moves a stack with this one call, whose arguments are in rax, rbx and rcx. */
static bool moves_go_stack(InlayInstruction call)
{
    InlayBlock callee;
    return strcmp(inlay_function_name(inlay_block_function(call.block)), "runtime.copystack") == 0 &&
           inlay_block_at(call.block.module, inlay_branch_target(call), &callee) &&
           strcmp(inlay_function_name(inlay_block_function(callee)), "runtime.memmove") == 0;
}

/* These call Go's scheduler, which can hand the goroutine to another thread before this one has taken up a new one. */
static bool leaves_goroutine(InlayInstruction call)
{
    static const char *const callers[] = {"runtime.mcall", "runtime.morestack", "runtime.morestack.abi0", NULL};
    return is_among(inlay_function_name(inlay_block_function(call.block)), callers);
}

/* The call counts as the goroutine's last instruction. */
INLAY_PROBE(leave_stack, uint64_t clock)
{
    frames_will_change(clock + 1);
    take_leap();
    switch_to(new_stack(0));
}

static void watch_ending(const FrameWatch *watch, InlayInstruction last, InlayValue function)
{
    InlayClass class = inlay_class(last);
    InlayValue sp = inlay_stack_level();
    if (inlay_calls_helper(last)) {
        inlay_call(inlay_before(last), move_caller, sp, inlay_constant(false));
        inlay_call(inlay_after(last), move_caller, sp, inlay_constant(true));
    }
    if (class == INLAY_SYSTEM_CALL)
        watch_system_call(watch, last, function);
    else if (!inlay_branch_target(last) && *inlay_import_name(last))
        watch_import(watch, last);
    else if (class == INLAY_CALL && moves_go_stack(last))
        inlay_call(inlay_before(last), move_frames, inlay_register(0), inlay_register(3), inlay_register(2));
    else if (class == INLAY_CALL && leaves_goroutine(last))
        inlay_call(inlay_before(last), leave_stack, watch->clock);
    else if (is_indirect_jump(last) && inlay_block_count(inlay_block_function(last.block)) <= MOST_BLOCKS_IN_SWITCHER)
        inlay_call(inlay_if(inlay_on_taken(last), jumps_elsewhere, sp), leap_to_stack, sp);
}

static void watch_frames(FrameWatch wanted, InlayFunction function)
{
    const FrameWatch *watch = &wanted;
    bool is_plain = inlay_module_sees_all(function.module) && inlay_function_returns_plainly(function);
    bool skips_returns = is_plain && watch->watch_comeback;
    /* Code that is not plain, such as Go's, mostly calls its own kind, whose returns are watched. */
    if (!is_plain && !inlay_module_is_generated(function.module))
        wanted.watch_comeback = NULL;
    InlayValue id = inlay_site_id(inlay_site(inlay_instruction(inlay_block(function, 0), 0)));
    bool has_no_frame = is_stub(function);
    for (size_t i = 0; i < inlay_block_count(function); i++) {
        InlayBlock block = inlay_block(function, i);
        InlayInstruction last = last_instruction(block);
        unsigned arrivals = inlay_block_arrivals(block);
        if (has_no_frame) {
            if (watch->watch_stub)
                watch->watch_stub(block, id);
            if (is_indirect_jump(last))
                watch_import(watch, last);
            continue;
        }
        if (arrivals & INLAY_BY_CALL)
            watch->watch_entry(block, id);
        else if (arrivals)
            watch_arrival(watch, inlay_on_arrival(block), id, arrivals | (i == 0 ? ARRIVES_AT_START : 0));
        if (inlay_class(last) != INLAY_RETURN)
            watch_ending(watch, last, id);
        else if (!skips_returns)
            watch->watch_return(last);
    }
}

#endif
