/* patterns.c: what several instructions do together: set the global pointer, address from it, or jump by a table. */
#include "target/alpha/alpha.h"

static size_t writer_of(Run run, size_t index, unsigned reg)
{
    return risc_find_writer(&target_alpha, run, index, reg);
}

static bool is_sum_with_constant(uint32_t word)
{
    return opcode_of(word) == OP_LDA || opcode_of(word) == OP_LDAH;
}

/* The register that it copies, or NO_REGISTER. */
static unsigned moved_from(uint32_t word)
{
    return operation_of(word) == BIS && !(word & HAS_LITERAL) &&
                   (field_a(word) == ALPHA_ZERO || field_a(word) == field_b(word))
               ? field_b(word)
               : NO_REGISTER;
}

bool alpha_constant_in(Run run, size_t index, unsigned reg, uint64_t *value)
{
    for (*value = 0; reg != ALPHA_ZERO && reg != GP;) {
        size_t at = writer_of(run, index, reg);
        uint32_t word = run_word(run, at);
        if (at != index && (word & HAS_LITERAL) && operation_of(word) == BIS && field_a(word) == ALPHA_ZERO) {
            *value += bits(word, 20, 13);
            return true;
        }
        if (at != index && word == memory_format(OP_BR, reg, 0, 0)) {
            *value += insn_end(&run.insns[at]);
            return true;
        }
        if (at == index || (!is_sum_with_constant(word) && moved_from(word) == NO_REGISTER))
            return false;
        *value += is_sum_with_constant(word) ? (uint64_t)displacement_of(word) : 0;
        reg = field_b(word);
        index = at;
    }
    *value += reg == GP ? run.global_pointer : 0;
    return true;
}

uint64_t alpha_constant_argument(Run run, unsigned argument)
{
    uint64_t value;
    size_t last = run.count - 1, writer = writer_of(run, last, A0 + argument);
    if (writer != last && run.insns[writer].reference_kind == REFERS_TO_DATA)
        return insn_reference(&run.insns[writer]);
    return alpha_constant_in(run, last, A0 + argument, &value) ? value : 0;
}

/* Whatever register the first of the two instructions adds to, it holds that instruction's own address. */
static void refine_global_pointer(Run run, Insn *last)
{
    size_t index = run.count - 1, high = writer_of(run, index, GP);
    if (high == index || opcode_of(run_word(run, high)) != OP_LDAH)
        return;
    risc_refer(last, REFERS_TO_ADDRESS,
               run.insns[high].address +
                   (uint64_t)(displacement_of(run_word(run, high)) + displacement_of(run_word(run, index))));
    last->traits |=
        INSN_SETS_GLOBAL | (high + 1 == index && field_b(run_word(run, high)) == T12 ? INSN_ENDS_PREAMBLE : 0);
}

void alpha_refine(Run run, const Surroundings *surroundings, Insn *last)
{
    enum { NEAR = 1 << 30 };
    (void)surroundings;
    size_t index = run.count - 1;
    uint32_t word = run_word(run, index);
    uint64_t base;
    if (word >> 16 == memory_format(OP_LDA, GP, GP, 0) >> 16) {
        refine_global_pointer(run, last);
    } else if (opcode_of(word) == OP_JUMP && field_b(word) == T12) {
        const Insn *load = &run.insns[writer_of(run, index, T12)];
        if (load->reference_kind == REFERS_TO_DATA) {
            risc_refer(last, REFERS_TO_DATA, insn_reference(load));
            last->traits |= INSN_GUESSES_SLOT;
        }
    } else if ((opcode_of(word) == OP_LDA || alpha_access_size(word)) && field_b(word) != ALPHA_SP &&
               alpha_constant_in(run, index, field_b(word), &base) &&
               base - last->address + NEAR < 2 * (uint64_t)NEAR &&
               base - run.global_pointer + NEAR < 2 * (uint64_t)NEAR && field_b(word) != ALPHA_ZERO) {
        last->data_size = (uint8_t)alpha_access_size(word);
        risc_refer(last, last->data_size ? REFERS_TO_DATA : REFERS_TO_ADDRESS, base + (uint64_t)displacement_of(word));
    }
}

/* The limit that a test before `index` sets on a register. */
static uint64_t bound_on(Run run, size_t index, unsigned reg)
{
    for (unsigned tested = NO_REGISTER; index--;) {
        uint32_t word = run_word(run, index);
        uint64_t written = alpha_register_use(NULL, run_bytes(run, index)).written;
        if (tested == NO_REGISTER && opcode_of(word) == OP_BEQ)
            tested = field_a(word);
        if (written & register_set(tested))
            return operation_of(word) == CMPULE && (word & HAS_LITERAL) ? bits(word, 20, 13) + 1 : 0;
        if (tested == NO_REGISTER && (written & register_set(reg)) && moved_from(word) == NO_REGISTER &&
            operation_of(word) != ZAPNOT)
            return 0;
    }
    return 0;
}

/* s4addq INDEX, BASE, ENTRY; ldl RESULT, N(ENTRY). Or the same with 8 bytes. */
static bool read_load(Run run, size_t load, unsigned size, Dispatch *out)
{
    uint32_t word = run_word(run, load);
    size_t at = writer_of(run, load, field_b(word));
    uint32_t sum = run_word(run, at);
    if (opcode_of(word) != (size == 4 ? OP_LDL : OP_LDQ) || at == load ||
        operation_of(sum) != (size == 4 ? S4ADDQ : S8ADDQ))
        return false;
    out->load = out->add = load;
    out->entry_size = (uint8_t)size;
    out->index = (uint8_t)field_a(sum);
    out->base = (uint8_t)field_b(sum);
    if (sum & HAS_LITERAL) { /* addq then adds the base */
        out->base = NO_REGISTER;
        return false;
    }
    bool is_known = alpha_constant_in(run, at, out->base, &out->table);
    out->table = is_known ? out->table + (uint64_t)displacement_of(word) : 0;
    out->bound = bound_on(run, at, out->index);
    return is_known || !displacement_of(word);
}

JumpKind alpha_classify_jump(Run run, Dispatch *out)
{
    size_t at = run.count - 1;
    uint32_t word = run_word(run, at);
    *out = (Dispatch){.result = NO_REGISTER, .is_whole = true, .can_keep_flags = true, .can_use_twin = true};
    for (unsigned reg = field_b(word); reg != NO_REGISTER; reg = moved_from(word)) {
        size_t writer = writer_of(run, at, reg);
        if (writer == at)
            return JUMP_TO_POINTER;
        word = run_word(run, at = writer);
    }
    if (operation_of(word) != ADDQ || (word & HAS_LITERAL) || (field_a(word) != GP && field_b(word) != GP)) {
        bool is_pointer = alpha_access_size(word) || run.insns[at].reference_kind == REFERS_TO_ADDRESS;
        return read_load(run, at, sizeof(uint64_t), out) ? JUMP_BY_TABLE : is_pointer ? JUMP_TO_POINTER : JUMP_COMPUTED;
    }
    out->is_relative = true;
    out->origin = run.global_pointer;
    size_t load = writer_of(run, at, field_a(word) == GP ? field_b(word) : field_a(word));
    return read_load(run, load, sizeof(uint32_t), out) ? JUMP_BY_TABLE : JUMP_COMPUTED;
}
