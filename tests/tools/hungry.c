/* Calls a probe before every instruction, which overwrites all that it may and uses a good deal of stack. */
#include <inlay/tool.h>

INLAY_PER_THREAD uint64_t calls;

INLAY_PROBE(devour, uint64_t pc)
{
    volatile uint64_t on_stack[64];
    on_stack[pc % 64] = calls + 1;
    __asm__ volatile(".irp r, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11, r12, r13, r14\n"
                     "or $-1, %%\\r\n"
                     ".endr\n"
                     ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
                     "pcmpeqd %%xmm\\n, %%xmm\\n\n"
                     ".endr\n"
                     "fldpi\n"
                     "fstp %%st(0)"
                     :
                     :
                     : "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "xmm0",
                       "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",
                       "xmm12", "xmm13", "xmm14", "xmm15", "cc");
    calls = on_stack[pc % 64];
}

static void instruction(InlayInstruction at) { inlay_call(inlay_before(at), devour, inlay_pc(at)); }

static void thread_end(InlayThread *thread)
{
    inlay_add(inlay_metric("probe_calls", INLAY_SUM), thread, (InlayPlace){INLAY_NOWHERE, 0},
              *INLAY_OF_THREAD(thread, calls));
}

INLAY_TOOL(hungry, .function = inlay_count_flow, .instruction = instruction, .thread_end = thread_end);
