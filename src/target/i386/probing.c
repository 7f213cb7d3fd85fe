/* probing.c: probes on i386. They are scripts (abi/script.h), and their operands are found as on x86-64. */
#include "target/i386/i386.h"
#include "target/script.h"

static void use_window(uint8_t *code, size_t size)
{
    x86_change_segment(true, code, size);
}

static Formula argument(unsigned index, bool is_before_call)
{
    Formula word = X86_RETURN_ADDRESS;
    word.offset = WORD * (int64_t)(index + !is_before_call);
    return word;
}

static void put_sequence(Code *code, const Sequence *sequence, Position at)
{
    enum { JUMP = 0xe9 };
    script_mark(code, at, 0);
    PUT(code, OP_INDIRECT, operand_byte(0, EXTEND_CALL, RBP));
    put_uint(&code->bytes, PROBES_START + PROBES_CALLER, WORD);
    script_mark(code, at, SCRIPT_TAIL);
    PUT(code, JUMP, 0, 0, 0, 0);
    size_t start = code->bytes.size;
    script_put(code, sequence);
    store_uint(code->bytes.data + start - WORD, code->bytes.size - start, WORD);
}

const Probing i386_probing = {
    .stack_pointer = RSP,
    .result = RAX,
    .system_number = RAX,
    .system_arguments = {RBX, RCX, RDX, RSI, RDI, RBP},
    .register_count = 8,
    .dwarf_registers = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI},
    .callee_saved = 1 << RBX | 1 << RBP | 1 << RSI | 1 << RDI,
    .sets_stack_words = true,
    .return_instruction = {(const uint8_t *)"\xc3", 1},
    .use_window = use_window,
    .make_snippet = script_make_snippet,
    .accesses = x86_accesses,
    .target_of = x86_target_of,
    .condition_of = x86_condition_of,
    .argument = argument,
    .return_address = X86_RETURN_ADDRESS,
    .put_sequence = put_sequence,
    .put_aside = script_put_aside,
};
