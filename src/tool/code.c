/* code.c: walk a module's functions, blocks and instructions, for inlay/code.h. */
#include "profile/profile.h"
#include "tool/code_knowledge.h"

const char *inlay_module_path(const InlayModule *module)
{
    return module->flow->image->path;
}

const char *inlay_module_target(const InlayModule *module)
{
    return module->flow->target->name;
}

bool inlay_module_is_program(const InlayModule *module)
{
    return !inlay_module_is_generated(module) && image_is_program(module->flow->image);
}

bool inlay_module_is_generated(const InlayModule *module)
{
    return module->flow->options.fragment_entry != 0;
}

bool inlay_module_sees_all(const InlayModule *module)
{
    return module->flow->options.is_hosted && !module->flow->options.is_selective;
}

size_t inlay_function_count(const InlayModule *module)
{
    return module->flow->regions.count;
}

InlayFunction inlay_function(InlayModule *module, size_t index)
{
    return (InlayFunction){module, (uint32_t)checked_index(index, inlay_function_count(module), __func__)};
}

uint64_t inlay_function_address(InlayFunction function)
{
    return region_of(function)->address;
}

const char *inlay_function_name(InlayFunction function)
{
    return flow_region_name(function.module->arena, function.module->flow, region_of(function));
}

/* What a user's tool has looked for in the files that are being rewritten. */
static struct {
    Arena arena;
    NameList found, imported;
} sought;

/* Gives the function that a stub leads to, and any other name as it is. */
static const char *without_stub(Arena *arena, const char *name)
{
    const char *mark = strstr(name, "@plt");
    return arena_printf(arena, "%.*s", (int)(mark ? (size_t)(mark - name) : strlen(name)), name);
}

static void note_search(InlayModule *module, const NameList *names, const char *glob, bool is_found)
{
    VEC_EACH (name, *names) {
        if (is_found)
            VEC_PUSH(&sought.arena, sought.found, without_stub(&sought.arena, *name));
        else if (strstr(*name, "@plt") && name_matches(glob, without_stub(module->arena, *name)))
            VEC_PUSH(&sought.arena, sought.imported, without_stub(&sought.arena, *name));
    }
}

const char *tool_missed_import(void)
{
    VEC_EACH (import, sought.imported) {
        size_t i = 0;
        while (i < sought.found.count && strcmp(sought.found.items[i], *import) != 0)
            i++;
        if (i == sought.found.count)
            return *import;
    }
    return NULL;
}

bool inlay_function_is_in_plt(InlayFunction function)
{
    return flow_is_in_plt(function.module->flow, region_of(function)->address);
}

bool inlay_function_matches(InlayFunction function, const char *glob)
{
    InlayModule *module = function.module;
    Knowledge *knowledge = knowledge_of(module);
    if (!knowledge->names)
        knowledge->names = ARENA_NEW(module->arena, NameList, module->flow->regions.count);
    NameList *names = &knowledge->names[function.id];
    if (!names->count)
        *names = region_names(module->arena, module->flow, region_of(function));
    bool is_found = false;
    VEC_EACH (name, *names)
        is_found = is_found || name_matches(glob, *name);
    if (!module->flow->options.is_hosted && is_users_tool(module->tool->identity))
        note_search(module, names, glob, is_found);
    return is_found;
}

size_t inlay_block_count(InlayFunction function)
{
    return region_of(function)->block_count;
}

InlayBlock inlay_block(InlayFunction function, size_t index)
{
    checked_index(index, inlay_block_count(function), __func__);
    return (InlayBlock){function.module, region_of(function)->first_block + (uint32_t)index};
}

InlayFunction inlay_block_function(InlayBlock block)
{
    return (InlayFunction){block.module, block_of(block)->region};
}

bool inlay_block_at(InlayModule *module, uint64_t address, InlayBlock *block)
{
    uint32_t id = flow_block_at(module->flow, address);
    if (id != NO_BLOCK)
        *block = (InlayBlock){module, id};
    return id != NO_BLOCK;
}

size_t inlay_instruction_count(InlayBlock block)
{
    return block_of(block)->count;
}

InlayInstruction inlay_instruction(InlayBlock block, size_t index)
{
    const Insn *insn = block_insns(block.module->flow, block_of(block)) +
                       checked_index(index, inlay_instruction_count(block), __func__);
    return (InlayInstruction){insn->address, insn->length, block, index};
}
