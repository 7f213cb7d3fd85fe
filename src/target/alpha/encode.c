/* encode.c: the instructions that the sequences in target/risc are made of, and their fields. */
#include "target/alpha/alpha.h"

/* What ldah must add, so that lda can add the rest. */
static int64_t high_part(int64_t value)
{
    return (value - (int16_t)value) / 65536;
}

static void put_access(Code *code, bool stores, unsigned reg, unsigned base, int offset)
{
    risc_put(code, memory_format(stores ? OP_STQ : OP_LDQ, reg, base, offset));
}

static void put_sum(Code *code, unsigned result, unsigned reg, int addend)
{
    if (high_part(addend))
        risc_put(code, memory_format(OP_LDAH, result, reg, high_part(addend)));
    if ((int16_t)addend || !high_part(addend))
        risc_put(code, memory_format(OP_LDA, result, high_part(addend) ? result : reg, addend));
}

static void put_place(Code *code, unsigned result, Place place)
{
    risc_put(code, memory_format(OP_BR, result, 0, 0));
    risc_put_for(code, memory_format(OP_LDAH, result, result, 0), place, ALPHA_HIGH);
    risc_put_for(code, memory_format(OP_LDA, result, result, 0), place, ALPHA_LOW);
}

/* Each field starts as its own distance from there, in instructions. */
void alpha_put_distance_back(Code *code, unsigned reg, Place place, size_t from)
{
    risc_put_for(code, memory_format(OP_LDAH, reg, reg, (int64_t)(code->bytes.size - from) / RISC_WORD), place,
                 ALPHA_HIGH_BACK);
    risc_put_for(code, memory_format(OP_LDA, reg, reg, (int64_t)(code->bytes.size - from) / RISC_WORD), place,
                 ALPHA_LOW_BACK);
}

static void put_fixed_load(Code *code, unsigned result, uint32_t address)
{
    put_sum(code, result, ALPHA_ZERO, (int)(address >> 16 << 16));
    put_access(code, false, result, result, (uint16_t)address);
}

static void put_direct(Code *code, Place target, unsigned link)
{
    risc_put_for(code, link == NO_REGISTER ? memory_format(OP_BR, ALPHA_ZERO, 0, 0) : memory_format(OP_BSR, link, 0, 0),
                 target, ALPHA_BRANCH);
}

static void put_through(Code *code, unsigned reg, unsigned link)
{
    risc_put(code, memory_format(OP_JUMP, link == NO_REGISTER ? ALPHA_ZERO : link, reg,
                                 link == NO_REGISTER ? 0 : KIND_JSR << 14));
}

static void put_branch(Code *code, uint32_t word, Place target)
{
    risc_put_branch(code, word, word ^ 4U << 26, ALPHA_BRANCH, (1U << 22) - 2 * RISC_WORD, target);
}

static uint32_t if_zero(unsigned reg)
{
    return memory_format(OP_BEQ, reg, 0, 0);
}

static void put_window(Code *code, unsigned result, unsigned spare)
{
    if (spare != NO_REGISTER)
        put_sum(code, spare, V0, 0);
    risc_put(code, RDUNIQ);
    put_access(code, false, result, V0, RISC_WINDOW_IN_BLOCK);
    if (spare != NO_REGISTER)
        put_sum(code, V0, spare, 0);
}

/* The chunk is aligned to 64 KiB, so the low part is known. */
static void put_counter_page(Code *code, unsigned reg, uint32_t offset)
{
    risc_put_for(code, memory_format(OP_LDAH, reg, reg, 0), chunk_place(code, offset), ALPHA_UPPER);
    if ((int16_t)offset)
        put_sum(code, reg, reg, (int16_t)offset);
}

static void put_range_test(Code *code, unsigned result, unsigned address)
{
    const Layout *layout = code->layout;
    uint64_t size = distance_table_size(layout->code, layout->code_size), start = table_start(layout);
    unsigned size_bits = (unsigned)__builtin_ctzll(size);
    if (!layout->is_relocatable && start % size == 0 && start / size < INT32_MAX / 2) {
        risc_put(code, operate_on_literal(SRL, address, size_bits, result));
        put_sum(code, result, result, -(int)(start / size));
        return;
    }
    risc_put(code, memory_format(OP_BR, result, 0, 0));
    size_t here = code->bytes.size;
    risc_put(code, operate(SUBQ, address, result, result));
    alpha_put_distance_back(code, result, (Place){PLACE_ORIGINAL, start}, here);
    risc_put(code, operate_on_literal(SRL, result, size_bits, result));
}

static void put_entry_load(Code *code, unsigned result, unsigned address)
{
    risc_put_for(code, memory_format(OP_LDAH, result, address, -(int64_t)(table_start(code->layout) >> 16)),
                 (Place){PLACE_TABLE, 0}, ALPHA_ADDED_UPPER);
    risc_put(code, memory_format(OP_LDL, result, result, 0));
}

static void put_entry_sum(Code *code, unsigned result, unsigned address, unsigned entry)
{
    risc_put(code, operate_on_literal(SRL, entry, 1, entry));
    risc_put(code, operate(ADDQ, address, entry, result));
}

const Assembler alpha_assembler = {
    .stack_pointer = ALPHA_SP,
    .link = RA,
    .no_op = UNOP,
    .jump = (uint32_t)OP_BR << 26 | ALPHA_ZERO << 21,
    .jump_form = ALPHA_BRANCH,
    .branch_form = ALPHA_BRANCH,
    .window_needs = V0,
    .put_access = put_access,
    .put_sum = put_sum,
    .put_place = put_place,
    .put_fixed_load = put_fixed_load,
    .put_direct = put_direct,
    .put_through = put_through,
    .put_branch = put_branch,
    .if_zero = if_zero,
    .put_window = put_window,
    .put_counter_page = put_counter_page,
    .put_range_test = put_range_test,
    .put_entry_load = put_entry_load,
    .put_entry_sum = put_entry_sum,
};

bool alpha_apply_fixup(uint8_t *field, unsigned form, uint64_t address, uint64_t value)
{
    int64_t distance = (int64_t)(value - address), held = signed_bits(risc_word(field), 15, 0),
            back = -distance - held * RISC_WORD;
    switch (form) {
    case ALPHA_BRANCH:
        return risc_set_field(field, 0, 21, distance / RISC_WORD - 1);
    case ALPHA_HIGH:
    case ALPHA_HIGH_BACK:
        return risc_set_field(field, 0, 16, high_part(form == ALPHA_HIGH ? distance : back));
    case ALPHA_UPPER:
        return risc_set_field(field, 0, 16, high_part((int64_t)value));
    default:
        risc_set_field(field, 0, 16,
                       form == ALPHA_LOW        ? distance + RISC_WORD
                       : form == ALPHA_LOW_BACK ? back
                                                : held + (int64_t)(value >> 16));
        return true;
    }
}

void alpha_write_jump(uint8_t *at, const JumpForm *form, uint64_t from, uint64_t to)
{
    const uint32_t veneer[] = {memory_format(OP_BR, AT, 0, 0), memory_format(OP_LDAH, AT, AT, 0),
                               memory_format(OP_LDA, AT, AT, 0), memory_format(OP_JUMP, ALPHA_ZERO, AT, 0)};
    bool is_veneer = form->size == sizeof veneer;
    for (size_t i = 0; i < form->size / RISC_WORD; i++) {
        store_uint(at + i * RISC_WORD, is_veneer ? veneer[i] : alpha_assembler.jump, RISC_WORD);
        if (!is_veneer || i == ALPHA_HIGH || i == ALPHA_LOW) /* the forms are in the order of the instructions */
            alpha_apply_fixup(at + i * RISC_WORD, (unsigned)i, from + i * RISC_WORD, to);
    }
}
