/* rewrite.c: the steps from an ELF file to its instrumented copy, and the files that are refused. */
#include "rewrite/rewrite.h"

#include "image/limits.h"
#include "rewrite/analyse.h"
#include "rewrite/assemble.h"
#include "rewrite/frames.h"

#include <inttypes.h>
#include <string.h>

static void explain_architecture(Arena *arena, const Image *image, Error *err)
{
    const char *names = target_at(0)->name;
    for (size_t i = 1; target_at(i); i++)
        names = arena_printf(arena, "%s, %s", names, target_at(i)->name);
    error_set(err, "%s: is for another architecture (%zu-bit%s, ELF machine %u); Inlay rewrites %s files", image->path,
              8 * image->word_size, image->header.e_ident[EI_DATA] == ELFDATA2MSB ? ", big-endian" : "",
              image->header.e_machine, names);
}

static bool open_for_target(Arena *arena, const char *path, Slice file, Image *image, const Target **target, Error *err)
{
    if (!image_open(arena, path, file, image, err))
        return false;
    *target =
        image->header.e_ident[EI_DATA] == ELFDATA2LSB ? find_target(image->header.e_machine, image->word_size) : NULL;
    if (image->firmware)
        *target = firmware_target(*target);
    if (!*target) {
        explain_architecture(arena, image, err);
        return false;
    }
    return target_file(*target, "runtime.elf").size ||
           fail(err,
                "%s: is for %s, and this Inlay was built without a compiler for that; install one and run make again",
                path, (*target)->name);
}

const Target *target_of_file(const char *path)
{
    MappedFile file;
    Error ignored;
    if (!file_map(path, &file, &ignored))
        return host_target();
    Arena arena = {0};
    Image image;
    const Target *target;
    bool is_known = open_for_target(&arena, path, file.bytes, &image, &target, &ignored);
    image_close(&image);
    arena_free(&arena);
    file_unmap(&file);
    return is_known ? target : host_target();
}

static bool open_input(Arena *arena, const char *path, Slice file, Image *image, const Target **target, Error *err)
{
    if (!open_for_target(arena, path, file, image, target, err))
        return false;
    if (image_is_rewritten(image))
        return fail(err, "%s: is already instrumented by Inlay; rewrite the original file instead", path);
    return check_translatable(image, err) && image_read_tables(image, err);
}

static bool imports_any(const Image *image, const char *const *names)
{
    while (*names && !image_imports(image, *names))
        names++;
    return *names != NULL;
}

static bool holds_text(const Image *image, const char *text)
{
    return memmem(image->file.data, image->file.size, text, strlen(text)) != NULL;
}

/* Some language runtimes look return addresses up in tables of their own, and a program that names the frames of its
 * own backtrace looks them up among its exported symbols. */
static bool reads_return_addresses(const Image *image)
{
    static const char *const walkers[] = {"backtrace", "_Unwind_Backtrace", NULL};
    static const char *const namers[] = {"dladdr", "dladdr1", "backtrace_symbols", "backtrace_symbols_fd", NULL};
    bool exports_functions = false;
    VEC_EACH (symbol, image->symbols)
        exports_functions |= symbol->is_exported && symbol->is_function;
    return image->is_go || holds_text(image, "CAMLRUNPARAM") ||
           (exports_functions && imports_any(image, walkers) && imports_any(image, namers));
}

/* Even code that is only guessed at counts here, as the copy would crash if it ran. */
static bool leaves_window_alone(const Flow *flow, Error *err)
{
    VEC_EACH (insn, flow->insns)
        if (insn->traits & INSN_USES_WINDOW)
            return fail(err,
                        "%s: the instruction at %#" PRIx64 " uses the register through which threads find their "
                        "counters on %s; build it without that, or count its source with 'inlay cc'",
                        flow->image->path, insn->address, flow->target->name);
    return true;
}

static void translate_with_doors(Arena *arena, TranslateRequest request, DoorOptions options, Doors *doors,
                                 Translation *out)
{
    enum { ROOM_FOR_RUNTIME = 512 << 10 };
    const Flow *flow = request.flow;
    uint64_t gap = flow->image->end - flow->start + ROOM_FOR_RUNTIME;
    for (uint64_t size = flow->end - flow->start;; translation_free(out)) {
        request.is_spread = options.is_spread =
            flow->target->veneer.size && gap + size > (uint64_t)flow->target->far_jump.max;
        *doors = plan_doors(arena, flow, options);
        request.has_door = doors->has_door;
        request.calls_in_place = doors->calls_in_place;
        translate(arena, &request, out);
        size = out->size;
        if (request.is_spread || !flow->target->veneer.size || gap + size <= (uint64_t)flow->target->far_jump.max)
            return;
    }
}

static bool translate_and_write(Arena *arena, Image *image, const Target *target, const RewriteOptions *options,
                                FILE *stream, FirmwareUse *use, Error *err)
{
    if (options->tool->probes && options->tool->probes->target != target)
        return fail(err,
                    "%s: is for %s, unlike the first file; rewrite each target's files with a command of their own",
                    image->path, target->name);
    if (image->firmware)
        return rewrite_firmware(image, target, options->tool, options->precise, &options->firmware, stream, use, err);
    if (options->firmware.is_given)
        return fail(err,
                    "%s: is not firmware for a Cortex-M, by its build attributes; leave out the options for firmware",
                    image->path);
    UnwindTable unwind = read_unwind_table(arena, image);
    Flow flow;
    flow_discover(arena, image, target, &unwind, (FlowOptions){.is_hosted = false}, &flow);
    if (!target->can_share_counters && !leaves_window_alone(&flow, err))
        return false;
    flow.uses_window |= options->shares_counters && target->can_share_counters;
    if (flow.uses_window && options->tool->probes)
        return fail(
            err,
            "%s: the tool '%s' needs a segment register, which this file or --shared-counters rules out; use -t count",
            image->path, options->tool->definition->name);
    bool has_frames = can_translate_frames(&flow);
    bool has_v8 = holds_text(image, "v8::Isolate::");
    bool precise = options->precise || !has_frames || has_v8 || reads_return_addresses(image);
    Probes probes = analyse_for_tool(arena, options->tool, &flow, NULL, &precise);
    Doors doors;
    Translation translation;
    translate_with_doors(arena, (TranslateRequest){&flow, &probes, .precise = precise},
                         (DoorOptions){precise, .copies_own_code = has_v8}, &doors, &translation);
    ElfOutput output;
    bool assembled =
        tool_is_sound(err) &&
        assemble_module(arena, &(ModuleParts){&translation, &doors, options->tool, has_frames}, &output, err);
    translation_free(&translation);
    if (assembled)
        elf_output_write(&output, stream);
    return assembled;
}

bool rewrite_file(const char *path, const char *output_path, const RewriteOptions *options, OutputFile *output,
                  FirmwareUse *use, Error *err)
{
    MappedFile file;
    if (!file_map(path, &file, err))
        return false;
    Arena arena = {0};
    Image image;
    const Target *target;
    /* The output belongs to whoever made it, so it does not inherit set-user-id. */
    bool written = open_input(&arena, path, file.bytes, &image, &target, err) &&
                   output_open(output, output_path, (file.status.st_mode & ACCESSPERMS) | S_IRUSR | S_IWUSR, err) &&
                   translate_and_write(&arena, &image, target, options, output->stream, use, err) &&
                   output_flush(output, err);
    image_close(&image);
    arena_free(&arena);
    file_unmap(&file);
    return written;
}
