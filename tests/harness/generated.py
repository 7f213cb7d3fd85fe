"""Seeded random programs: csmith's, and sequences of instructions whose registers and flags stay live everywhere."""
import collections
import dataclasses
import random
from pathlib import Path

from .commands import run, succeed

CSMITH_FLAGS = ("-w", "-I/usr/include/csmith")


def csmith_source(seed):
    """Some of its programs run for ever, so this takes the first from the seed on that soon ends."""
    while True:
        succeed("csmith", "--seed", seed, "--max-funcs", 6, "--no-packed-struct", "--no-argc", "-o", "random.c")
        succeed("gcc", *CSMITH_FLAGS, "random.c", "-o", "trial")
        if run("prlimit", "--cpu=1", "./trial").ending == "exit 0":
            return Path("random.c").absolute()
        seed += 1


@dataclasses.dataclass(frozen=True)
class Machine:
    """Templates. {a}, {b} and {c} are registers, {n} a small number, {cc} a condition, and {to} a label."""
    registers: str
    conditions: str
    operations: tuple
    branches: tuple  # forwards, if a condition holds
    jumps: tuple  # forwards, always
    calls: tuple
    loop: str  # backwards, while fuel lasts
    opening: str  # of a function
    closing: str
    load: str  # {a} from the word at {n} in the state; `store` is the reverse
    store: str
    enter: str  # from C, with the state as the argument; it also gives fuel and sets the flags
    leave: str
    word: int = 8
    preamble: str = ""


X86_CONDITIONS = "o no b ae e ne be a s ns p np l ge le g"
X86_OPERATIONS = ("add {a}, {b}", "adc {a}, {b}", "sbb ${n}, {a}", "xor {a}, {b}", "cmp {a}, {b}", "inc {a}", "not {a}",
                  "lea {n}({a},{b},2), {c}", "cmov{cc} {a}, {b}", "push {a}; pop {b}", "xchg {a}, {b}", "cmc", "nop")
ARM = Machine(
    "r0 r1 r2 r3 r4 r5 r6 r12", "eq ne cs cc mi pl vs vc hi ls ge lt gt le",
    ("adds {a}, {b}, {c}", "adcs {a}, {b}, {c}", "sbc {a}, {b}, #{n}", "eor {a}, {b}, {c}, ror #7", "cmp {a}, {b}",
     "itt {cc}; add{cc} {a}, {b}, {c}; sub{cc} {b}, {b}, #{n}", "push {{{a}}}; pop {{{b}}}", "ldr {a}, =0x1234567{n}", "nop"),
    ("b{cc} {to}", "it {cc}; pop{cc} {{r7, pc}}"), ("b {to}; .ltorg",), ("bl {to}", "it {cc}; bl{cc} {to}"),
    "subs r8, r8, #1; bgt {to}", "push {r7, lr}", "pop {r7, pc}; .ltorg", "ldr {a}, [r9, #{n}]", "str {a}, [r9, #{n}]",
    "push {r4-r10, lr}; mov r9, r0; mov r8, #40; cmp r8, #1", "pop {r4-r10, pc}", 4, ".syntax unified")
MACHINES = {
    "x86_64": Machine(
        "%rax %rcx %rdx %rsi %rdi %r8 %r9 %r10 %r11 %rbx", X86_CONDITIONS,
        X86_OPERATIONS + ("mov {a}, -8(%rsp); add -8(%rsp), {b}", "add constant(%rip), {a}"),
        ("j{cc} {to}", "jrcxz 1f; jmp 2f; 1: jmp {to}; 2:"), ("jmp {to}", "lea {to}(%rip), %r14; jmp *%r14"),
        ("call {to}", "lea {to}(%rip), %r14; call *%r14"), "dec %r12; jg {to}", "", "ret", "mov {n}(%r13), {a}", "mov {a}, {n}(%r13)",
        "push %rbx; push %r12; push %r13; push %r14; mov %rdi, %r13; mov $40, %r12d; cmp $1, %r12",
        "pop %r14; pop %r13; pop %r12; pop %rbx; ret"),
    "i386": Machine(
        "%eax %ecx %edx %ebx %esi", X86_CONDITIONS, X86_OPERATIONS, ("j{cc} {to}", "jecxz 1f; jmp 2f; 1: jmp {to}; 2:"),
        ("jmp {to}",), ("call {to}",), "dec %ebp; jg {to}", "", "ret", "mov {n}(%edi), {a}", "mov {a}, {n}(%edi)",
        "push %ebx; push %esi; push %edi; push %ebp; mov 20(%esp), %edi; mov $40, %ebp; cmp $1, %ebp",
        "pop %ebp; pop %edi; pop %esi; pop %ebx; ret", 4),
    "aarch64": Machine(
        "x0 x1 x2 x3 x8 x9 x14 x15 x16 x17", ARM.conditions,
        ("adds {a}, {b}, {c}", "adcs {a}, {b}, {c}", "sub {a}, {b}, #{n}", "eor {a}, {b}, {c}, ror #7", "cmp {a}, {b}",
         "csel {a}, {b}, {c}, {cc}", "ccmp {a}, {b}, #{n}, {cc}", "str {a}, [sp, #-16]!; ldr {b}, [sp], #16",
         "ldr {a}, =0x123456789{n}", "adrp x4, constant; ldr {a}, [x4, :lo12:constant]", "nop"),
        ("b.{cc} {to}", "cbz {a}, {to}", "tbnz {a}, #{n}, {to}"), ("b {to}", "adr x4, {to}; br x4"),
        ("bl {to}", "adr x4, {to}; blr x4"), "subs x5, x5, #1; b.gt {to}", "str x30, [sp, #-16]!", "ldr x30, [sp], #16; ret; .ltorg",
        "ldr {a}, [x6, #{n}]", "str {a}, [x6, #{n}]", "str x30, [sp, #-16]!; mov x6, x0; mov x5, #40; cmp x5, #1", "ldr x30, [sp], #16; ret"),
    "arm": ARM,
    "alpha": Machine(
        "$0 $1 $2 $3 $4 $22 $23 $24 $25 $28", "eq ne lt ge gt le lbc lbs",
        ("addq {a}, {b}, {c}", "s4subq {a}, {n}, {b}", "xor {a}, {b}, {c}", "cmpult {a}, {b}, {c}", "cmov{cc} {a}, {b}, {c}",
         "srl {a}, {n}, {b}", "stq {a}, 8($30); ldq {b}, 8($30)", "unop"),
        ("b{cc} {a}, {to}",), ("br {to}", "br $6, 1f; 1: lda $6, {to} - 1b($6); jmp ($6)"),
        ("bsr $26, {to}", "br $27, 1f; 1: lda $27, {to} - 1b($27); jsr $26, ($27)"), "subq $5, 1, $5; bgt $5, {to}", "lda $30, -16($30); stq $26, 0($30)",
        "ldq $26, 0($30); lda $30, 16($30); ret", "ldq {a}, {n}($16)", "stq {a}, {n}($16)", "mov $26, $17; lda $5, 40($31)", "mov $17, $26; ret",
        preamble=".set noat"),
}

DRIVER = r"""
#include <stdio.h>
void sequences(unsigned long *state);
int main(void)
{
    unsigned long state[16] = {0};
    for (unsigned long round = 0; round < 60; round++) {
        for (unsigned long i = 0; i < 16; i++)
            state[i] = (round + i) % 5 ? state[i] * 0x9e3779b1 + round * i : 0;
        sequences(state);
        for (int i = 0; i < 16; i++)
            printf("%lx%c", state[i], i < 15 ? ' ' : '\n');
    }
}
"""


def sequence_sources(name, seed, functions=6, blocks=10):
    """Files for a compiler. Calls go only to later functions, and loops share their fuel, so the program ends."""
    machine, chance = MACHINES[name], random.Random(seed)
    registers = machine.registers.split()
    # There, only code with unwinding tables has spare registers.
    has_frames = name == "x86_64" and seed % 3 == 0
    modes = collections.defaultdict(lambda: chance.choice([".arm", ".thumb"]) if machine is ARM else "")

    def fill(templates, to=""):
        a, b, c = chance.sample(registers, 3)
        return chance.choice(templates).format(a=a, b=b, c=c, n=chance.randrange(10), to=to,
                                               cc=chance.choice(machine.conditions.split()))

    def ending(function, block):
        def label(first, last):
            return f".L{function}_{chance.randint(first, last)}"
        endings = [fill(machine.branches, label(block + 1, blocks))] * 3 + [fill([machine.loop], label(0, block)), ""]
        if function + 1 < functions:
            callee = f"function{chance.randrange(function + 1, functions)}"
            # For a conditional call, the linker would add a veneer, which may change r12.
            leaves_arm = (modes[f"function{function}"], modes[callee]) == (".arm", ".thumb")
            endings += [fill(machine.calls[:1] if leaves_arm else machine.calls, callee)] * 2
        return chance.choice(endings + [fill(machine.jumps, label(block + 1, min(block + 2, blocks)))])

    def start(symbol):
        return f".balign 4; {modes[symbol]}; .type {symbol}, %function; {symbol}:".replace("%function", "STT_FUNC")

    def move_state(template):
        return [template.format(a=register, n=machine.word * i) for i, register in enumerate(registers)]

    lines = [machine.preamble, ".text; .globl sequences", start("sequences"), machine.enter, *move_state(machine.load),
             *[machine.calls[0].format(to=f"function{i}") for i in range(3)], *move_state(machine.store), machine.leave]
    for function in range(functions):
        lines += [start(f"function{function}"), ".cfi_startproc" * has_frames, machine.opening]
        for block in range(blocks):
            lines += [f".L{function}_{block}:", *[fill(machine.operations) for _ in range(chance.randrange(5))], ending(function, block)]
        lines += [f".L{function}_{blocks}:", machine.closing, ".cfi_endproc" * has_frames, f".size function{function}, . - function{function}"]
    lines += [".section .rodata; .balign 8; constant: .quad 0x123456789", '.section .note.GNU-stack, ""', ""]
    Path("sequences.s").write_text("\n".join(lines))
    Path("driver.c").write_text(DRIVER)
    return ["driver.c", "sequences.s"]
