/* emit.c: `inlay cc --emit-source`: write the instrumented C and the runtime, for the user to compile. */
#include "base/file.h"
#include "source/plain.h"
#include "source/runtime_code.h"
#include "source/wrapper.h"

#include <errno.h>

static bool write_out(Workshop *shop, const char *folder, const char *name, Slice content)
{
    OutputFile out;
    const char *path = arena_printf(shop->arena, "%s/%s", folder, name);
    VEC_EACH (argument, shop->command->arguments)
        if (file_is_same(path, argument->word))
            return fail(shop->err, "%s: is an input, and inputs are never changed; choose another folder", path);
    if (!output_open(&out, path, DEFFILEMODE, shop->err))
        return false;
    (void)fwrite(content.data, 1, content.size, out.stream);
    return output_commit(&out, shop->err);
}

static bool write_runtime(Workshop *shop, const char *folder, Port port)
{
    static const char kbuild[] = "obj-m += inlay.o\ninlay-y := inlay_runtime.o\n"
                                 "CFLAGS_inlay_runtime.o := -Wno-declaration-after-statement\n";
    return write_out(shop, folder, "inlay_runtime.c", runtime_code(shop->arena, port)) &&
           (port != PORT_KERNEL || write_out(shop, folder, "Kbuild", (Slice){(const uint8_t *)kbuild, strlen(kbuild)}));
}

static int emit_source(Workshop *shop, const WrapperOptions *options, SourceJob *job, const char *name)
{
    int status = preprocess(shop, options, job, SHOW_MESSAGES);
    if (status)
        return status;
    if (!parse_code(shop->arena, &job->code, &job->compiler, &job->syntax, shop->err))
        return OWN_FAILURE;
    Slice text = instrument_unit(shop->arena, &job->syntax, &options->unit);
    report_obstacles(options, job);
    SourceCode code = text.size ? scan_code(shop->arena, text, job->source->word) : job->code;
    return write_out(shop, options->emit_folder, name, plain_code(shop->arena, &code)) ? 0 : OWN_FAILURE;
}

int emit_sources(Workshop *shop, const WrapperOptions *options)
{
    const char *folder = options->emit_folder;
    if (mkdir(folder, ACCESSPERMS) != 0 && errno != EEXIST)
        return error_set(shop->err, "%s: cannot make this folder: %s; choose another", folder, strerror(errno)),
               OWN_FAILURE;
    Port port = options->unit.port;
    Keys names = {0};
    VEC_EACH (argument, shop->command->arguments) {
        if (argument->purpose != C_SOURCE)
            continue;
        const char *name = arena_printf(shop->arena, "%s.inlay.c", stem_of(shop->arena, argument));
        if (key_find(&names, name, strlen(name)) != NO_KEY)
            return error_set(shop->err, "%s: another source has this name too; emit the two into different folders",
                             argument->word),
                   OWN_FAILURE;
        key_number(shop->arena, &names, name, strlen(name));
        SourceJob job = {.source = argument};
        int status = emit_source(shop, options, &job, name);
        if (status)
            return status;
        port = job.compiler.port;
    }
    return write_runtime(shop, folder, port) ? 0 : OWN_FAILURE;
}
