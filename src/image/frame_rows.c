/* frame_rows.c: run a DWARF call-frame program to get the rules at each address.
 *
 * Only the frame address is worked out. A saved register's rule is kept as the bytes that set it, since all that is
 * ever done with it is to write it out again. */
#include "image/unwind.h"

#include <dwarf.h>

enum { OPCODE_BITS = 0xc0, OPERAND_BITS = 0x3f };

typedef struct {
    Arena *arena;
    const FrameKind *kind;
    FrameRows *out;
    FrameRow row;
    VEC(FrameRow) remembered;
    Reader in;
} Machine;

/* An empty instruction returns the register to its initial rule. */
static void set_rule(Machine *machine, uint64_t number, const uint8_t *instruction)
{
    FrameRow *row = &machine->row;
    size_t i = 0, size = instruction ? (size_t)(machine->in.at - instruction) : 0;
    while (i < row->rule_count && row->rules[i].number != number)
        i++;
    if (!instruction) {
        if (i < row->rule_count)
            row->rules[i] = row->rules[--row->rule_count];
    } else if (i == MAX_SAVED_REGISTERS || number > UINT16_MAX || size > UINT16_MAX) {
        machine->in.failed = true;
    } else {
        row->rules[i] = (RegisterRule){instruction, (uint16_t)size, (uint16_t)number};
        if (i == row->rule_count)
            row->rule_count++;
    }
}

static void advance(Machine *machine, uint64_t units)
{
    if (units)
        VEC_PUSH(machine->arena, machine->out->rows, machine->row);
    machine->row.address += units * machine->kind->code_alignment;
}

static void restore_state(Machine *machine)
{
    if (!machine->remembered.count) {
        machine->in.failed = true;
        return;
    }
    FrameRow restored = machine->remembered.items[--machine->remembered.count];
    restored.address = machine->row.address;
    restored.arguments_size = machine->row.arguments_size;
    machine->row = restored;
}

static bool run_frame_address_instruction(Machine *machine, unsigned opcode)
{
    FrameRow *row = &machine->row;
    Reader *in = &machine->in;
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_register) {
        row->cfa_register = (uint16_t)get_uleb(in);
        row->cfa_expression = (Slice){0};
    }
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
        row->cfa_offset = (int64_t)get_uleb(in);
    else if (opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_offset_sf)
        row->cfa_offset = (int64_t)((uint64_t)get_sleb(in) * (uint64_t)machine->kind->data_alignment);
    else if (opcode == DW_CFA_def_cfa_expression)
        row->cfa_expression = get_slice(in, get_uleb(in));
    else
        return opcode == DW_CFA_def_cfa_register;
    return true;
}

static void run_instruction(Machine *machine)
{
    Reader *in = &machine->in;
    const uint8_t *start = in->at;
    unsigned byte = (unsigned)get_uint(in, 1), opcode = byte & OPCODE_BITS ? byte & OPCODE_BITS : byte;
    uint64_t number;
    switch (opcode) {
    case DW_CFA_nop:
        break;
    case DW_CFA_advance_loc:
        advance(machine, byte & OPERAND_BITS);
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(machine, get_uint(in, 1U << (opcode - DW_CFA_advance_loc1)));
        break;
    case DW_CFA_offset:
        get_uleb(in);
        set_rule(machine, byte & OPERAND_BITS, start);
        break;
    case DW_CFA_restore:
        set_rule(machine, byte & OPERAND_BITS, NULL);
        break;
    case DW_CFA_restore_extended:
        set_rule(machine, get_uleb(in), NULL);
        break;
    case DW_CFA_undefined:
    case DW_CFA_same_value:
        set_rule(machine, get_uleb(in), start);
        break;
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
    case DW_CFA_GNU_negative_offset_extended:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
    case DW_CFA_register:
        number = get_uleb(in);
        get_uleb(in);
        set_rule(machine, number, start);
        break;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        number = get_uleb(in);
        get_slice(in, get_uleb(in));
        set_rule(machine, number, start);
        break;
    case DW_CFA_remember_state:
        VEC_PUSH(machine->arena, machine->remembered, machine->row);
        break;
    case DW_CFA_restore_state:
        restore_state(machine);
        break;
    case DW_CFA_AARCH64_negate_ra_state:
        machine->row.is_signed = !machine->row.is_signed;
        break;
    case DW_CFA_GNU_args_size:
        machine->row.arguments_size = get_uleb(in);
        break;
    default:
        in->failed |= !run_frame_address_instruction(machine, opcode);
    }
}

static bool run_program(Machine *machine, Slice program, bool keeps_rules)
{
    machine->in = reader_of(program);
    while (reader_left(&machine->in) && !machine->in.failed) {
        run_instruction(machine);
        machine->row.rule_count = keeps_rules ? machine->row.rule_count : 0;
    }
    return !machine->in.failed;
}

bool read_frame_rows(Arena *arena, const UnwindTable *table, const Frame *frame, FrameRows *out)
{
    *out = (FrameRows){0};
    Machine machine = {arena, &table->kinds.items[frame->kind], out, .row.address = frame->address};
    if (!run_program(&machine, machine.kind->program, false) || out->rows.count)
        return false;
    out->initial = machine.row;
    if (!run_program(&machine, frame->program, true))
        return false;
    VEC_PUSH(arena, out->rows, machine.row);
    return true;
}
