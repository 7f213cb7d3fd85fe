/* reader.c: a profile holds no code, so it is decoded afresh, but only from the very build that ran.
 *
 * The profile does have every instruction's length. A function that disagrees with those is not read at all. */
#include "report/code/reader.h"
#include "image/vdso.h"
#include "report/spell.h"

#include <xxhash.h>

CodeReader code_reader_open(const Report *report)
{
    return (CodeReader){report, .finder = finder_open(report)};
}

void code_reader_close(CodeReader *reader)
{
    finder_close(&reader->finder);
    image_close(&reader->vdso);
}

static const Image *find_image(CodeReader *reader, const ModuleMap *map)
{
    if (strcmp(map->path, VDSO) != 0)
        return find_original(&reader->finder, map);
    Slice bytes = own_vdso();
    Error ignored;
    bool is_same = XXH3_64bits(bytes.data, bytes.size) == map->content_hash &&
                   (reader->vdso.elf || image_open(reader->report->arena, VDSO, bytes, &reader->vdso, &ignored));
    return is_same ? &reader->vdso : NULL;
}

static const Insn *decode_all(Arena *arena, const Image *image, const Target *target, const RegionGraph *graph)
{
    Insn *insns = ARENA_NEW(arena, Insn, graph->lengths.count);
    VEC_EACH (block, graph->blocks) {
        uint64_t address = block->address, site = address | block->mode;
        if (block->first && insn_end(&insns[block->first - 1]) == address && block[-1].mode == block->mode)
            site = insn_next_site(&insns[block->first - 1]);
        for (uint32_t i = block->first; i < block->first + block->instructions; i++) {
            if (!target->decode(image_bytes_at(image, address), site, &insns[i]) ||
                insns[i].length != graph->lengths.items[i])
                return NULL;
            address = insn_end(&insns[i]);
            site = insn_next_site(&insns[i]);
        }
    }
    return insns;
}

static void add_unread(CodeReader *reader, const Function *function)
{
    VEC_EACH (unread, reader->unread) {
        if (strcmp(unread->path, function->map->path) == 0) {
            unread->executed += function->counts->executed;
            return;
        }
    }
    VEC_PUSH(reader->report->arena, reader->unread, (UnreadCode){function->map->path, function->counts->executed});
}

FunctionCode read_code(Arena *arena, CodeReader *reader, const Function *function)
{
    FunctionCode code = {.image = find_image(reader, function->map)};
    const Target *target = code.image ? find_target(code.image->header.e_machine, code.image->word_size) : NULL;
    if (target) {
        code.describer = target->describer;
        code.insns = decode_all(arena, code.image, target, &function->counts->graph);
    }
    if (!code.insns)
        add_unread(reader, function);
    return code;
}

static const char *explain_unread(const char *path)
{
#define REMEDY "; put the file that ran back, or give a copy of it with --debug-dir"
    if (path == generated_path)
        return "a profile does not keep generated code; '--by block' shows its counts";
    if (strcmp(path, VDSO) == 0)
        return "it ran under another kernel; make the report there";
    struct stat status;
    return stat(path, &status) != 0 ? "the file is gone" REMEDY
                                    : "the file has changed since the run, or cannot be read" REMEDY;
#undef REMEDY
}

void note_unread_code(const CodeReader *reader)
{
    VEC_EACH (unread, reader->unread)
        report_note(reader->report, "The code of %s is " UNKNOWN_CODE " (instructions executed: %s): %s.", unread->path,
                    grouped(reader->report->arena, unread->executed), explain_unread(unread->path));
}
