/* preprocess.c: the first step for each source. */
#include "source/wrapper.h"

int preprocess(Workshop *shop, const WrapperOptions *options, SourceJob *job, Messages messages)
{
    Arena *arena = shop->arena;
    const char *header = write_new_file(shop, "inlay-questions.h",
                                        (Slice){(const uint8_t *)compiler_questions, strlen(compiler_questions)});
    const char *source = job->source ? job->source->word : write_new_file(shop, "empty.c", (Slice){0});
    const char *output = new_path(shop, "preprocessed.i");
    if (!header || !source)
        return OWN_FAILURE;
    Words words = words_for(arena, shop->command, job->source ? FOR_COMPILING : FOR_TARGET);
    ADD_WORDS(arena, &words, "-include", header, "-w", "-E", "-o", output);
    if (job->source && (job->source->language || source[strlen(source) - 1] != 'c'))
        ADD_WORDS(arena, &words, "-x", "c");
    VEC_PUSH(arena, words, source);
    int status = run_compiler(shop, words, messages);
    if (status)
        return status;
    Buffer text = read_whole_file(arena, output);
    if (text.size > INT32_MAX)
        return error_set(shop->err, "%s: is over 2 GiB once preprocessed; split it, or compile it without Inlay",
                         source),
               OWN_FAILURE;
    job->compiler = take_answers(arena, &text, header);
    text.data[text.size] = 0;
    if (options->unit.has_port)
        job->compiler.port = options->unit.port;
    job->code = scan_code(arena, buffer_slice(&text), source);
    VEC_EACH (file, job->code.files) /* gcc passes the file's name to the assembler with each `asm`, unescaped */
        job->compiler.is_x86_64 &= !strpbrk(file->name, "\"\\\n");
    return 0;
}

void report_obstacles(const WrapperOptions *options, const SourceJob *job)
{
    VEC_EACH (function, job->syntax.functions) {
        const TextLine *line = code_line_at(&job->code, function->name_offset);
        if (function->obstacle && options->on_obstacle)
            options->on_obstacle(job->code.files.items[line->file].name, line->line, function->name,
                                 function->obstacle);
    }
}
