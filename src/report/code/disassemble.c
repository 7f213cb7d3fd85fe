#include "report/code/disassemble.h"
#include "image/demangle.h"
#include "report/code/rows.h"

#include <inttypes.h>

/* As in " <name+0x12>". A branch can lead into a function, but other references name one only at its start. */
static const char *name_address(Arena *arena, const Report *report, InlayPlace place, bool is_branch)
{
    FunctionId id = function_at(report, place);
    const MapRegion *region = function_info(report, id).region;
    if (!region || place.address < region->address || (!is_branch && place.address != region->address))
        return "";
    const char *name = *region->name ? demangle(arena, region->name, false) : function_label(report, id);
    return place.address == region->address
               ? arena_printf(arena, " <%s>", name)
               : arena_printf(arena, " <%s+0x%" PRIx64 ">", name, place.address - region->address);
}

const char **disassemble_function(Arena *arena, CodeReader *reader, const Function *function)
{
    FunctionCode code = read_code(arena, reader, function);
    if (!code.insns)
        return NULL;
    const Report *report = reader->report;
    uint32_t module = place_in(report, function, 0).module;
    size_t count = function->counts->graph.lengths.count;
    const char **texts = ARENA_NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        const Insn *insn = &code.insns[i];
        InlayPlace referred = {module, insn_reference(insn)};
        texts[i] = code.describer->disassemble(arena, code_bytes(&code, i), insn_site(insn));
        if (insn->reference_kind == REFERS_TO_TARGET)
            texts[i] = arena_printf(arena, "%s%s", texts[i], name_address(arena, report, referred, true));
        else if (insn->reference_kind == REFERS_TO_DATA || insn->reference_kind == REFERS_TO_ADDRESS)
            texts[i] = arena_printf(arena, "%s  # 0x%" PRIx64 "%s", texts[i], referred.address,
                                    name_address(arena, report, referred, false));
    }
    return texts;
}
