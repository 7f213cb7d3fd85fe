/* encode.c: the instructions that the sequences in target/risc are made of, and their fields. */
#include "target/aarch64/aarch64.h"

#include <stdlib.h>

enum { PAGE_BITS = 12, LOW_MASK = 0xfff, SCALE = 8, IN_PAGES = 1 << 22 };

static void put_access(Code *code, bool stores, unsigned reg, unsigned base, int offset)
{
    risc_put(code, (stores ? A64_STR : A64_LDR) | (unsigned)offset / SCALE << 10 | base << 5 | reg);
}

static void put_sum(Code *code, unsigned result, unsigned reg, int addend)
{
    unsigned size = (unsigned)abs(addend), field = size > LOW_MASK ? IN_PAGES | size >> PAGE_BITS << 10 : size << 10;
    risc_put(code, (addend < 0 ? A64_SUB : A64_ADD) | field | reg << 5 | result);
}

static void put_place(Code *code, unsigned result, Place place)
{
    risc_put_for(code, A64_ADRP | result, place, A64_PAGE);
    risc_put_for(code, A64_ADD | result << 5 | result, place, A64_LOW);
}

static void put_fixed_load(Code *code, unsigned result, uint32_t address)
{
    risc_put(code, A64_MOVE_UPPER | address >> 16 << 5 | result);
    put_access(code, false, result, result, (uint16_t)address);
}

static void put_push(Code *code, unsigned reg)
{
    risc_put(code, 0xf8000c00 | (-RISC_FRAME & 0x1ff) << 12 | A64_SP << 5 | reg); /* str reg, [sp, -FRAME]! */
}

static void put_pop(Code *code, unsigned reg)
{
    risc_put(code, 0xf8400400 | RISC_FRAME << 12 | A64_SP << 5 | reg); /* ldr reg, [sp], FRAME */
}

static void put_direct(Code *code, Place target, unsigned link)
{
    risc_put_for(code, link == NO_REGISTER ? A64_B : A64_BL, target, A64_JUMP);
}

static void put_through(Code *code, unsigned reg, unsigned link)
{
    risc_put(code, (link == NO_REGISTER ? A64_BR : A64_BLR) | reg << 5);
}

static void put_branch(Code *code, uint32_t word, Place target)
{
    bool tests_bit = matches(word, 0x7e000000, 0x36000000);
    risc_put_branch(code, word, word ^ (matches(word, 0xff000000, A64_B_IF) ? 1U : 1U << 24),
                    tests_bit ? A64_TEST : A64_BRANCH, (tests_bit ? 1U << 15 : 1U << 20) - RISC_WORD, target);
}

static uint32_t if_zero(unsigned reg)
{
    return 0xb4000000 | reg;
}

static void put_window(Code *code, unsigned result, unsigned spare)
{
    (void)spare;
    risc_put(code, A64_GET_THREAD | result);
    put_access(code, false, result, result, RISC_WINDOW_IN_BLOCK);
}

static void put_counter_page(Code *code, unsigned reg, uint32_t offset)
{
    risc_put_for(code, A64_ADD | IN_PAGES | reg << 5 | reg, chunk_place(code, offset), A64_HIGH);
}

/* The mask keeps the bits above the table's size, and the two that an aligned address lacks. */
static void put_range_test(Code *code, unsigned result, unsigned address)
{
    const Layout *layout = code->layout;
    unsigned size_bits = (unsigned)__builtin_ctzll(distance_table_size(layout->code, layout->code_size));
    unsigned rotation = 64 - size_bits, ones = rotation + 2;
    risc_put_for(code, A64_ADRP | result, (Place){PLACE_ORIGINAL, table_start(layout)}, A64_PAGE);
    risc_put(code, 0xcb000000 | result << 16 | address << 5 | result);                     /* sub */
    risc_put(code, 0x92400000 | rotation << 16 | (ones - 1) << 10 | result << 5 | result); /* and */
}

static void put_entry_load(Code *code, unsigned result, unsigned address)
{
    uint32_t less_start = (uint32_t) - (table_start(code->layout) >> 16) & 0xffff;
    risc_put_for(code, A64_MOVE_UPPER | less_start << 5 | result, (Place){PLACE_TABLE, 0}, A64_ADDED_UPPER); /* movz */
    risc_put(code, 0xb8606800 | result << 16 | address << 5 | result); /* ldr wresult, [address, result] */
}

static void put_entry_sum(Code *code, unsigned result, unsigned address, unsigned entry)
{
    risc_put(code, 0x8b400400 | entry << 16 | address << 5 | result); /* add result, address, entry, lsr 1 */
}

const Assembler a64_assembler = {
    .stack_pointer = A64_SP,
    .link = X30,
    .no_op = A64_NOP,
    .jump = A64_B,
    .jump_form = A64_JUMP,
    .branch_form = A64_BRANCH,
    .window_needs = NO_REGISTER,
    .put_access = put_access,
    .put_sum = put_sum,
    .put_place = put_place,
    .put_fixed_load = put_fixed_load,
    .put_push = put_push,
    .put_pop = put_pop,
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

static bool set_distance(uint8_t *field, int64_t distance)
{
    risc_set_field(field, 29, 2, distance);
    return risc_set_field(field, 5, 19, distance >> 2);
}

/* Some Cortex-A53 processors can misread an adrp in a page's last two words, so there it becomes adr if that reaches.
 */
static bool set_page(uint8_t *field, uint64_t address, uint64_t value)
{
    if ((address & LOW_MASK) >= LOW_MASK + 1 - 2 * RISC_WORD &&
        set_distance(field, (int64_t)((value & ~(uint64_t)LOW_MASK) - address))) {
        risc_set_field(field, 31, 1, 0);
        return true;
    }
    return set_distance(field, ((int64_t)value >> PAGE_BITS) - (int64_t)(address >> PAGE_BITS));
}

bool a64_apply_fixup(uint8_t *field, unsigned form, uint64_t address, uint64_t value)
{
    int64_t words = (int64_t)(value - address) / RISC_WORD;
    uint32_t word = risc_word(field);
    switch (form) {
    case A64_JUMP:
        return risc_set_field(field, 0, 26, words);
    case A64_BRANCH:
        return risc_set_field(field, 5, 19, words);
    case A64_TEST:
        return risc_set_field(field, 5, 14, words);
    case A64_PAGE:
        return set_page(field, address, value);
    case A64_HIGH:
        risc_set_field(field, 10, 12, (int64_t)(value >> PAGE_BITS));
        return value >> PAGE_BITS <= LOW_MASK;
    case A64_ADDED_UPPER:
        risc_set_field(field, 5, 16, (int64_t)(bits(word, 20, 5) + (value >> 16)));
        return true;
    default:
        risc_set_field(field, 10, 12,
                       (int64_t)(form == A64_LOW ? value : bits(word, 21, 10) + (value & LOW_MASK) / SCALE));
        return true;
    }
}

void a64_write_jump(uint8_t *at, const JumpForm *form, uint64_t from, uint64_t to)
{
    static const uint32_t veneer[] = {A64_ADRP | X16, A64_ADD | X16 << 5 | X16, A64_BR | X16 << 5};
    bool is_veneer = form->size == sizeof veneer;
    for (size_t i = 0; i < form->size / RISC_WORD; i++)
        store_uint(at + i * RISC_WORD, is_veneer ? veneer[i] : A64_B, RISC_WORD);
    a64_apply_fixup(at, is_veneer ? A64_PAGE : A64_JUMP, from, to);
    if (is_veneer)
        a64_apply_fixup(at + RISC_WORD, A64_LOW, from, to);
}
