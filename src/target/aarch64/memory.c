/* memory.c: the loads and stores, by the classes of the architecture manual's index of encodings.
 *
 * Where a class is not told apart, all the registers that it may name count as both read and written. */
#include "target/aarch64/aarch64.h"

static void transfer(MemoryUse *memory, unsigned reg)
{
    if (!memory->is_vector)
        *(memory->loads ? &memory->use.written : &memory->use.read) |= a64_plain(reg);
}

static void set_direction(MemoryUse *memory, bool loads)
{
    memory->loads = loads;
    memory->stores = !loads;
}

static void write_back(MemoryUse *memory, bool is_after)
{
    memory->use.written |= register_set(memory->base);
    memory->offset = is_after ? 0 : memory->offset;
}

static void may_change(MemoryUse *memory, uint64_t registers)
{
    memory->use.read |= registers;
    memory->use.written |= registers;
}

static void read_exclusive(uint32_t word, MemoryUse *memory)
{
    bool is_ordered = bits(word, 23, 23), is_pair = bits(word, 21, 21);
    unsigned status = a64_m(word), size = bits(word, 31, 30);
    memory->size = 1U << size;
    if (is_pair && (is_ordered || size < 2)) { /* compare and swap, of one register or of two */
        memory->loads = memory->stores = memory->is_atomic = true;
        memory->size = is_ordered ? memory->size : 8U << size;
        may_change(memory, a64_plain(status) | (is_ordered ? 0 : a64_plain(status | 1)));
        memory->use.read |= a64_plain(a64_d(word)) | (is_ordered ? 0 : a64_plain(a64_d(word) | 1));
        return;
    }
    set_direction(memory, bits(word, 22, 22));
    transfer(memory, a64_d(word));
    if (is_ordered)
        return;
    if (is_pair)
        transfer(memory, bits(word, 14, 10));
    memory->size <<= is_pair;
    memory->is_atomic = true;
    memory->traits = memory->loads ? INSN_LOCKS : INSN_UNLOCKS;
    memory->use.written |= memory->stores ? a64_plain(status) : 0;
}

/* Of vectors: several registers whole, or one lane of each. */
static void read_structures(uint32_t word, MemoryUse *memory)
{
    static const uint8_t whole_registers[16] = {[0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2};
    set_direction(memory, bits(word, 22, 22));
    if (bits(word, 24, 24)) {
        unsigned lanes = (bits(word, 13, 13) << 1 | bits(word, 21, 21)) + 1, scale = bits(word, 15, 14);
        memory->size = lanes << (scale == 3 ? bits(word, 11, 10) : scale == 2 ? 2 + bits(word, 10, 10) : scale);
    } else {
        memory->size = whole_registers[bits(word, 15, 12)] * (8U << bits(word, 30, 30));
    }
    if (bits(word, 23, 23)) {
        memory->use.read |= a64_plain(a64_m(word));
        write_back(memory, true);
    }
}

static void read_literal(uint32_t word, MemoryUse *memory)
{
    unsigned kind = bits(word, 31, 30);
    memory->base = NO_REGISTER;
    memory->offset = (int64_t)signed_bits(word, 23, 5) * RISC_WORD;
    memory->loads = kind != 3;
    memory->size = memory->is_vector || kind != 2 ? 4U << kind : 4;
    if (memory->loads)
        transfer(memory, a64_d(word));
}

static void read_pair(uint32_t word, MemoryUse *memory)
{
    unsigned kind = bits(word, 31, 30), each = 4U << (memory->is_vector ? kind : kind >> 1);
    set_direction(memory, bits(word, 22, 22));
    bool sets_tag = kind == 1 && !memory->is_vector && memory->stores;
    memory->size = sets_tag ? 16 : 2 * each;
    memory->offset = (int64_t)signed_bits(word, 21, 15) * (sets_tag ? 16 : each);
    transfer(memory, a64_d(word));
    transfer(memory, bits(word, 14, 10));
    if (bits(word, 23, 23))
        write_back(memory, !bits(word, 24, 24));
}

static void read_size_and_direction(uint32_t word, MemoryUse *memory)
{
    unsigned size = bits(word, 31, 30), operation = bits(word, 23, 22);
    memory->size = memory->is_vector && operation >= 2 ? 16 : 1U << size;
    if (!memory->is_vector && size == 3 && operation == 2) /* a prefetch */
        return;
    set_direction(memory, memory->is_vector ? operation & 1 : operation);
    transfer(memory, a64_d(word));
}

static void read_atomic(uint32_t word, MemoryUse *memory)
{
    enum { SWAP = 8, ACQUIRING_LOAD = 12 };
    unsigned operation = bits(word, 15, 12);
    memory->size = 1U << bits(word, 31, 30);
    memory->loads = true;
    memory->stores = memory->is_atomic = operation != ACQUIRING_LOAD;
    memory->use.read |= a64_plain(a64_m(word));
    memory->use.written |= a64_plain(a64_d(word));
    if (operation > SWAP && operation != ACQUIRING_LOAD) /* eight registers at once */
        may_change(memory,
                   (UINT64_C(0xff) << a64_d(word) & ~register_set(A64_SP) & UINT32_MAX) | a64_plain(a64_m(word)));
}

static void read_single(uint32_t word, MemoryUse *memory)
{
    unsigned mode = bits(word, 11, 10);
    if (bits(word, 24, 24)) {
        read_size_and_direction(word, memory);
        memory->offset = (int64_t)bits(word, 21, 10) * memory->size;
    } else if (!bits(word, 21, 21)) {
        read_size_and_direction(word, memory);
        memory->offset = signed_bits(word, 20, 12);
        if (mode & 1)
            write_back(memory, mode == 1);
    } else if (mode == 2) {
        read_size_and_direction(word, memory);
        memory->index = (uint8_t)(a64_m(word) == A64_ZERO ? NO_REGISTER : a64_m(word));
        memory->extension = (uint8_t)bits(word, 15, 13);
        memory->shift = (uint8_t)(bits(word, 12, 12) ? __builtin_ctz(memory->size) : 0);
    } else if (mode == 0) {
        read_atomic(word, memory);
    } else { /* through a signed pointer */
        memory->loads = true;
        memory->size = 8;
        memory->offset = ((int64_t)bits(word, 20, 12) - 512 * (int64_t)bits(word, 22, 22)) * 8;
        transfer(memory, a64_d(word));
        if (mode == 3)
            write_back(memory, false);
    }
}

MemoryUse a64_memory_use(uint32_t word)
{
    MemoryUse memory = {.base = (uint8_t)a64_n(word), .index = NO_REGISTER, .is_vector = bits(word, 26, 26)};
    unsigned class = bits(word, 29, 28);
    if (class == 0 && memory.is_vector) {
        read_structures(word, &memory);
    } else if (class == 0 && !bits(word, 24, 24)) {
        read_exclusive(word, &memory);
    } else if (class == 1 && !bits(word, 24, 24)) {
        read_literal(word, &memory);
    } else if (class == 2) {
        read_pair(word, &memory);
    } else if (class == 3) {
        read_single(word, &memory);
    } else if (matches(word, 0x3f200c00, 0x19000000)) { /* ordered, with an offset */
        read_size_and_direction(word, &memory);
        memory.offset = signed_bits(word, 20, 12);
    } else { /* tags, and copies of any length */
        may_change(&memory, a64_plain(a64_d(word)) | register_set(a64_n(word)) | a64_plain(a64_m(word)));
    }
    memory.use.read |= register_set(memory.base) | register_set(memory.index);
    memory.use.may_fault = true;
    return memory;
}

bool a64_may_store(const Insn *insn, const uint8_t *bytes)
{
    (void)insn;
    uint32_t word = risc_word(bytes);
    bool is_arithmetic = matches(word, 0x1c000000, 0x10000000) || matches(word, 0x0e000000, 0x0a000000);
    if (!a64_is_memory(word))
        return !is_arithmetic;
    MemoryUse memory = a64_memory_use(word);
    return memory.stores || !memory.loads;
}
