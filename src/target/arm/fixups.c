/* fixups.c: put addresses and distances into instructions that have been written. */
#include "target/arm/arm.h"

static uint32_t with_halves_swapped(uint32_t word, bool is_thumb)
{
    return is_thumb ? word << 16 | word >> 16 : word;
}

uint32_t arm_load_word(const uint8_t *at, bool is_thumb)
{
    return with_halves_swapped((uint32_t)load_uint(at, 4), is_thumb);
}

void arm_store_word(uint8_t *at, uint32_t word, bool is_thumb)
{
    store_uint(at, with_halves_swapped(word, is_thumb), 4);
}

/* For MOVW and MOVT. */
uint32_t arm_with_half(uint32_t word, uint32_t half, bool is_thumb)
{
    uint32_t high = (half >> 12 & 0xf) << 16;
    return is_thumb ? (word & 0xfbf08f00) | high | (half >> 11 & 1) << 26 | (half >> 8 & 7) << 12 | (half & 0xff)
                    : (word & 0xfff0f000) | high | (half & 0xfff);
}

static uint32_t half_at(const uint8_t *at, bool is_thumb)
{
    ArmOp op;
    bool is_read = is_thumb ? arm_read_thumb((Slice){at, 4}, 0, &op) : arm_read_a32((Slice){at, 4}, &op);
    return is_read ? (uint32_t)op.immediate : 0;
}

static void add_to_pair(uint8_t *field, bool is_thumb, uint32_t amount)
{
    uint32_t value = (half_at(field + 4, is_thumb) << 16 | half_at(field, is_thumb)) + amount;
    arm_store_word(field, arm_with_half(arm_load_word(field, is_thumb), value, is_thumb), is_thumb);
    arm_store_word(field + 4, arm_with_half(arm_load_word(field + 4, is_thumb), value >> 16, is_thumb), is_thumb);
}

static bool fits(int64_t distance, unsigned bits)
{
    return distance >= -(INT64_C(1) << (bits - 1)) && distance < INT64_C(1) << (bits - 1);
}

static bool aim_branch(uint8_t *field, int64_t distance)
{
    uint32_t word = arm_load_word(field, false), bits = (uint32_t)distance;
    uint32_t halfword = word >> 28 > ARM_ALWAYS ? (bits & 2) << 23 : 0;
    arm_store_word(field, word | halfword | (bits >> 2 & 0xffffff), false);
    return fits(distance, 26);
}

static bool aim_wide(uint8_t *field, uint64_t address, int64_t distance)
{
    uint32_t word = arm_load_word(field, true);
    distance += word >> 12 & 1 ? 0 : (int64_t)(address % 4); /* BLX rounds the PC down */
    uint32_t bits = (uint32_t)distance, sign = bits >> 24 & 1;
    arm_store_word(field,
                   word | sign << 26 | (bits >> 12 & 0x3ff) << 16 | (~(bits >> 23 ^ sign) & 1) << 13 |
                       (~(bits >> 22 ^ sign) & 1) << 11 | (bits >> 1 & 0x7ff),
                   true);
    return fits(distance, 25);
}

static bool aim_wide_if(uint8_t *field, int64_t distance)
{
    uint32_t bits = (uint32_t)distance;
    arm_store_word(field,
                   arm_load_word(field, true) | (bits >> 20 & 1) << 26 | (bits >> 12 & 0x3f) << 16 |
                       (bits >> 18 & 1) << 13 | (bits >> 19 & 1) << 11 | (bits >> 1 & 0x7ff),
                   true);
    return fits(distance, 21);
}

static bool aim_narrow(uint8_t *field, int64_t distance, unsigned bits)
{
    store_uint(field, load_uint(field, 2) | ((uint64_t)distance & ((1U << bits) - 1)) >> 1, 2);
    return fits(distance, bits);
}

/* It cannot go to the next instruction, and then need not. */
static bool aim_cbz(uint8_t *field, int64_t distance)
{
    uint32_t bits = (uint32_t)distance;
    store_uint(field, distance < 0 ? 0xbf00 : load_uint(field, 2) | (bits >> 6 & 1) << 9 | (bits >> 1 & 0x1f) << 3, 2);
    return distance >= -2 && distance < 128;
}

bool arm_apply_fixup(uint8_t *field, unsigned form, uint64_t address, uint64_t value)
{
    int64_t distance = (int64_t)(value - address);
    switch (form) {
    case ARM_FIELD_BRANCH:
    case ARM_FIELD_BRANCH_AHEAD:
        return aim_branch(field, distance - (form == ARM_FIELD_BRANCH ? 8 : 12));
    case ARM_FIELD_WIDE:
        return aim_wide(field, address, distance - 4);
    case ARM_FIELD_WIDE_IF:
        return aim_wide_if(field, distance - 4);
    case ARM_FIELD_NARROW:
    case ARM_FIELD_NARROW_IF:
        return aim_narrow(field, distance - 4, form == ARM_FIELD_NARROW ? 12 : 9);
    case ARM_FIELD_CBZ:
        return aim_cbz(field, distance - 4);
    case ARM_FIELD_RELATIVE_WORD:
        store_uint(field, load_uint(field, 4) + (uint64_t)distance, 4);
        return true;
    case ARM_FIELD_CASE:
        distance = (distance + (int64_t)load_uint(field, 2)) / 2;
        store_uint(field, (uint64_t)distance, 2);
        return distance >= 0 && distance <= UINT16_MAX;
    default:
        add_to_pair(field, (form - ARM_FIELD_PAIR) % 2,
                    (uint32_t)(arm_is_relative_field(form) ? value - address : value));
        return true;
    }
}

bool arm_is_relative_field(unsigned form)
{
    return form - ARM_FIELD_PAIR > ARM_THUMB_BIT;
}

static void write_veneer(uint8_t *at, bool is_thumb, uint32_t distance)
{
    if (is_thumb) {
        arm_store_word(at, 0xf2400c00, true);     /* movw ip */
        arm_store_word(at + 4, 0xf2c00c00, true); /* movt ip */
        arm_store_word(at + 8, 0x44fc4760, true); /* add ip, pc; bx ip */
        add_to_pair(at, true, distance - 12 + ARM_THUMB_BIT);
    } else {
        store_uint(at, 0xe59fc000, 4);     /* ldr ip, [pc] */
        store_uint(at + 4, 0xe08ff00c, 4); /* add pc, pc, ip */
        store_uint(at + 8, distance - 12, 4);
    }
}

void arm_write_jump(uint8_t *at, const JumpForm *form, uint64_t from, uint64_t to)
{
    bool is_thumb = from & ARM_THUMB_BIT;
    from -= is_thumb;
    if (form->size == 2) {
        store_uint(at, 0xe000, 2);
        arm_apply_fixup(at, ARM_FIELD_NARROW, from, to);
    } else if (form->size == 4) {
        arm_store_word(at, is_thumb ? 0xf0009000 : 0xea000000, is_thumb);
        arm_apply_fixup(at, is_thumb ? ARM_FIELD_WIDE : ARM_FIELD_BRANCH, from, to);
    } else {
        write_veneer(at, is_thumb, (uint32_t)(to - from));
    }
}
