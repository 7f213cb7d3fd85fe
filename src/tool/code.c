/* code.c: the functions behind inlay/code.h. */
#include "tool/module.h"

const char *inlay_module_path(const InlayModule *module)
{
    return module->flow->image->path;
}

size_t inlay_function_count(const InlayModule *module)
{
    return module->flow->regions.count;
}

InlayFunction inlay_function(InlayModule *module, size_t index)
{
    return (InlayFunction){module, (uint32_t)index};
}

uint64_t inlay_function_address(InlayFunction function)
{
    return region_of(function)->address;
}

const char *inlay_function_name(InlayFunction function)
{
    return flow_region_name(function.module->arena, function.module->flow, region_of(function));
}

size_t inlay_block_count(InlayFunction function)
{
    return region_of(function)->block_count;
}

InlayBlock inlay_block(InlayFunction function, size_t index)
{
    return (InlayBlock){function.module, region_of(function)->first_block + (uint32_t)index};
}

size_t inlay_instruction_count(InlayBlock block)
{
    return block_of(block)->count;
}

InlayInstruction inlay_instruction(InlayBlock block, size_t index)
{
    const Insn *insn = block_insns(block.module->flow, block_of(block)) + index;
    return (InlayInstruction){insn->address, insn->length, block, index};
}
