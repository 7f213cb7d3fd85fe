/* code_instructions.c: what a tool can ask about one instruction.
 *
 * Decoding is slow, and most of a program is the same few thousand instructions, so facts are remembered by bytes. */
#include "base/sorted.h"
#include "target/describe.h"
#include "tool/code_knowledge.h"

#include <xxhash.h>

enum { MOST_REMEMBERED = 1 << 15 };

typedef struct Described {
    Slice bytes;
    InsnFacts facts;
    const char *opcode; /* a copy that lasts, once one was asked for */
    uint64_t site_bits;
} Described;

static Slice slice_of(InlayInstruction instruction)
{
    return (Slice){bytes_of(instruction), instruction.size};
}

static Described *describe(InlayInstruction instruction)
{
    InlayModule *module = instruction.block.module;
    Knowledge *knowledge = knowledge_of(module);
    size_t slots = module->flow->insns.count < MOST_REMEMBERED ? module->flow->insns.count : MOST_REMEMBERED;
    if (!knowledge->descriptions)
        knowledge->descriptions = ARENA_NEW(module->arena, Described, slots);
    Slice bytes = slice_of(instruction);
    Described *known = &knowledge->descriptions[XXH3_64bits(bytes.data, bytes.size) % slots];
    uint64_t site = insn_site(insn_of(instruction)), site_bits = site - instruction.address;
    if (known->bytes.size != bytes.size || known->site_bits != site_bits ||
        memcmp(known->bytes.data, bytes.data, bytes.size) != 0)
        *known = (Described){bytes, module->flow->target->describer->facts(bytes, site), NULL, site_bits};
    return known;
}

InlayClass inlay_class(InlayInstruction instruction)
{
    /* Direct branches seldom have the same bytes, and need no decoding. */
    switch (insn_of(instruction)->flow) {
    case FLOW_JUMP:
        return INLAY_JUMP;
    case FLOW_BRANCH:
        return INLAY_BRANCH;
    case FLOW_CALL:
        return INLAY_CALL;
    default:
        return describe(instruction)->facts.kind;
    }
}

unsigned inlay_vector_width(InlayInstruction instruction)
{
    return describe(instruction)->facts.vector_width;
}

unsigned inlay_flops(InlayInstruction instruction)
{
    return describe(instruction)->facts.flops;
}

const char *inlay_opcode(InlayInstruction instruction)
{
    Described *known = describe(instruction);
    if (!known->opcode)
        known->opcode =
            arena_copy(instruction.block.module->arena, known->facts.opcode, strlen(known->facts.opcode) + 1);
    return known->opcode;
}

const char *inlay_disassembly(InlayInstruction instruction)
{
    InlayModule *module = instruction.block.module;
    return module->flow->target->describer->disassemble(module->arena, slice_of(instruction),
                                                        insn_site(insn_of(instruction)));
}

uint64_t inlay_branch_target(InlayInstruction instruction)
{
    const Insn *insn = insn_of(instruction);
    return insn->reference_kind == REFERS_TO_TARGET ? insn_reference(insn) : 0;
}

bool inlay_calls_helper(InlayInstruction instruction)
{
    return insn_of(instruction)->traits & INSN_CALLS_HELPER;
}

bool inlay_calls_ifunc(InlayInstruction instruction, InlayFunction *resolver)
{
    InlayModule *module = instruction.block.module;
    const Flow *flow = module->flow;
    InlayBlock block;
    if (!inlay_branch_target(instruction) || !inlay_block_at(module, inlay_branch_target(instruction), &block))
        return false;
    const Insn *jump = block_last(flow, block_of(block));
    bool is_stub = jump->flow == FLOW_JUMP_INDIRECT && jump->reference_kind == REFERS_TO_DATA &&
                   block_of(block)->count <= flow->target->stub_length + 1U;
    const Relocation *slot = is_stub ? image_relocation_at(flow->image, insn_reference(jump)) : NULL;
    if (!slot || slot->is_packed || flow->target->relocation_kind(slot->type) != RELOCATION_RESOLVER ||
        !inlay_block_at(module, flow_address(flow, slot->value), &block))
        return false;
    *resolver = inlay_block_function(block);
    return true;
}

const char *inlay_import_name(InlayInstruction instruction)
{
    return flow_import_name(instruction.block.module->flow, insn_of(instruction));
}

static const LineTable *lines_of(InlayModule *module)
{
    Knowledge *knowledge = knowledge_of(module);
    if (knowledge->lines)
        return knowledge->lines;
    LineTable *lines = knowledge->lines = ARENA_NEW(module->arena, LineTable, 1);
    if (inlay_module_is_generated(module))
        return lines;
    *lines = read_lines(module->arena, inlay_module_path(module));
    const char *debug_path = lines->rows.count ? NULL : find_debug_file(module->arena, inlay_module_path(module));
    if (debug_path)
        *lines = read_lines(module->arena, debug_path);
    return lines;
}

InlayLine inlay_source_line(InlayInstruction instruction)
{
    const LineTable *lines = lines_of(instruction.block.module);
    size_t after = VEC_COUNT_BELOW(lines->rows, instruction.address + 1);
    const LineRow *row = after ? &lines->rows.items[after - 1] : NULL;
    return row && row->line ? (InlayLine){lines->files.items[row->file], row->line} : (InlayLine){"", 0};
}
