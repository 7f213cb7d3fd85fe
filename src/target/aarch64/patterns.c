/* patterns.c: what several instructions do together: build an address, or jump through a slot or a table. */
#include "target/aarch64/aarch64.h"

static size_t writer_of(Run run, size_t index, unsigned reg)
{
    return risc_find_writer(&target_aarch64, run, index, reg);
}

static bool is_add_constant(uint32_t word)
{
    return matches(word, 0xffc00000, A64_ADD);
}

static bool is_move(uint32_t word)
{
    return matches(word, 0x7fe0ffe0, 0x2a0003e0);
}

bool a64_constant_in(Run run, size_t index, unsigned reg, uint64_t *value)
{
    uint64_t added = 0, inserted = 0, inserted_mask = 0;
    for (size_t at; (at = writer_of(run, index, reg)) != index; index = at) {
        uint32_t word = run_word(run, at);
        uint64_t mask = UINT64_C(0xffff) << 16 * bits(word, 22, 21), part = (uint64_t)bits(word, 20, 5)
                                                                            << 16 * bits(word, 22, 21);
        if (a64_is_address(word) || matches(word, 0x7f800000, 0x52800000)) {
            uint64_t first = a64_is_address(word) ? a64_address_of(word, run.insns[at].address) : part;
            *value = ((first & ~inserted_mask) | inserted) + added;
            return true;
        }
        if (matches(word, 0xff800000, 0xf2800000)) { /* movk */
            inserted |= part & ~inserted_mask;
            inserted_mask |= mask;
        } else if (is_add_constant(word) && !inserted_mask) {
            added += bits(word, 21, 10);
            reg = a64_n(word);
        } else if (is_move(word) && bits(word, 31, 31)) {
            reg = a64_m(word);
        } else {
            return false;
        }
    }
    return false;
}

uint64_t a64_constant_argument(Run run, unsigned argument)
{
    uint64_t value;
    size_t last = run.count - 1, writer = writer_of(run, last, argument);
    if (writer != last && run.insns[writer].reference_kind == REFERS_TO_DATA)
        return insn_reference(&run.insns[writer]);
    return a64_constant_in(run, last, argument, &value) ? value : 0;
}

static bool page_in(Run run, size_t index, unsigned reg, uint64_t *page)
{
    size_t at = writer_of(run, index, reg);
    uint32_t word = run_word(run, at);
    *page = a64_address_of(word, run.insns[at].address);
    return at != index && matches(word, 0x9f000000, A64_ADRP);
}

/* adrp x16, SLOT; ldr x17, [x16, SLOT]; add x16, x16, SLOT; br x17 */
static bool ends_with_stub(Run run)
{
    size_t last = run.count - 1;
    return run.count >= 4 && run_word(run, last) == (A64_BR | X17 << 5) &&
           matches(run_word(run, last - 1), 0xffc003ff, A64_ADD | X16 << 5 | X16) &&
           matches(run_word(run, last - 2), 0xffc003ff, A64_LDR | X16 << 5 | X17) &&
           matches(run_word(run, last - 3), 0x9f00001f, A64_ADRP | X16) &&
           insn_reference(&run.insns[last - 1]) == insn_reference(&run.insns[last - 2]);
}

void a64_refine(Run run, const Surroundings *surroundings, Insn *last)
{
    (void)surroundings;
    size_t index = run.count - 1;
    uint32_t word = run_word(run, index);
    uint64_t page;
    if (a64_n(word) == A64_SP)
        return;
    if (is_add_constant(word) && page_in(run, index, a64_n(word), &page)) {
        risc_refer(last, REFERS_TO_ADDRESS, page + bits(word, 21, 10));
    } else if (matches(word, 0x3b000000, 0x39000000) && page_in(run, index, a64_n(word), &page)) {
        MemoryUse memory = a64_memory_use(word);
        risc_refer(last, REFERS_TO_DATA, page + (uint64_t)memory.offset);
        last->data_size = (uint8_t)memory.size;
    } else if (matches(word, ~(31U << 5), A64_BR) && a64_constant_in(run, index, a64_n(word), &page)) {
        risc_refer(last, REFERS_TO_ADDRESS, page);
    } else if (ends_with_stub(run)) {
        risc_refer(last, REFERS_TO_DATA, insn_reference(&run.insns[index - 1]));
    }
}

/* The limit that a test before the load sets on an index, or that a mask does. */
static void find_bound(Run run, Dispatch *out)
{
    enum { IF_HIGHER_OR_SAME = 2, IF_HIGHER = 8 };
    unsigned reg = out->index;
    for (size_t at = out->load; at--;) {
        uint32_t word = run_word(run, at), next = run_word(run, at + 1);
        if (matches(word, 0x7fc003ff, 0x7100001f | reg << 5) && matches(next, 0xff000010, A64_B_IF)) {
            out->bound = a64_d(next) == IF_HIGHER           ? bits(word, 21, 10) + 1
                         : a64_d(next) == IF_HIGHER_OR_SAME ? bits(word, 21, 10)
                                                            : 0;
            return;
        }
        if (!(a64_register_use(NULL, run_bytes(run, at)).written & register_set(reg)))
            continue;
        if (!is_move(word))
            return;
        reg = a64_m(word);
    }
}

/* Whether the instruction loads an entry of a table. */
static bool read_load(Run run, size_t at, Dispatch *out)
{
    uint32_t word = run_word(run, at);
    MemoryUse memory = a64_is_memory(word) ? a64_memory_use(word) : (MemoryUse){0};
    if (!memory.loads || memory.index == NO_REGISTER || memory.base == A64_SP || 1U << memory.shift != memory.size)
        return false;
    out->load = out->add = at;
    out->base = memory.base;
    out->index = memory.index;
    out->entry_size = (uint8_t)memory.size;
    out->is_unsigned = bits(word, 23, 22) == 1;
    if (!a64_constant_in(run, at, out->base, &out->table))
        out->table = 0;
    find_bound(run, out);
    return true;
}

/* add TARGET, ORIGIN, ENTRY, extended and shifted; a plain sum may have them the other way round. */
static bool read_sum(Run run, size_t at, unsigned origin, unsigned entry, Dispatch *out)
{
    enum { SIGNED_EXTENSIONS = 4, WHOLE = 3 };
    uint32_t word = run_word(run, at);
    size_t load = writer_of(run, at, entry);
    if (load == at || !read_load(run, load, out))
        return false;
    bool is_extended = bits(word, 21, 21) && bits(word, 14, 13) != WHOLE;
    if (is_extended && (1U << bits(word, 14, 13) != out->entry_size))
        return false;
    out->is_unsigned = is_extended ? bits(word, 15, 13) < SIGNED_EXTENSIONS : out->is_unsigned;
    out->shift = (uint8_t)bits(word, bits(word, 21, 21) ? 12 : 15, 10);
    out->is_relative = true;
    size_t writer = writer_of(run, at, origin);
    return (origin == out->base && (writer == at || writer < load)) || a64_constant_in(run, at, origin, &out->origin);
}

/* csel, or the check of a signature. */
static bool passes_pointer_on(uint32_t word)
{
    return matches(word, 0xffe00c00, 0x9a800000) || matches(word, 0xfffff01f, A64_NOP);
}

JumpKind a64_classify_jump(Run run, Dispatch *out)
{
    size_t last = run.count - 1, at = last;
    uint32_t word = run_word(run, last);
    *out = (Dispatch){.result = NO_REGISTER, .is_whole = true, .can_keep_flags = true};
    for (unsigned reg = a64_n(word); !a64_authenticates(run_word(run, last)); reg = a64_m(word)) {
        size_t writer = writer_of(run, at, reg);
        if (writer == at)
            break;
        word = run_word(run, at = writer);
        if (is_move(word) && bits(word, 31, 31))
            continue;
        bool is_sum = matches(word, 0xffc00000, 0x8b000000), is_plain = !bits(word, 21, 21) && !bits(word, 15, 10);
        bool has_table = is_sum ? read_sum(run, at, a64_n(word), a64_m(word), out) ||
                                      (is_plain && read_sum(run, at, a64_m(word), a64_n(word), out))
                                : read_load(run, at, out) && out->entry_size == sizeof(uint64_t);
        out->can_use_twin = has_table;
        bool is_pointer = a64_is_memory(word) || a64_is_address(word) || passes_pointer_on(word) ||
                          run.insns[at].reference_kind == REFERS_TO_ADDRESS;
        return has_table ? JUMP_BY_TABLE : is_pointer ? JUMP_TO_POINTER : JUMP_COMPUTED;
    }
    return JUMP_TO_POINTER;
}
