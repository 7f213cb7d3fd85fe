/* walker.c: write all that inlay/code.h says about the program to a file, a line for each fact, with tabs between. */
#include <inlay/tool.h>
#include <stdio.h>

static const InlayProfile *earlier;

static void configure(void)
{
    if (inlay_option("earlier"))
        earlier = inlay_open_profile(inlay_option("earlier"));
}

static uint64_t address_of(InlayBlock block) { return inlay_instruction(block, 0).address; }

static void write_block(FILE *out, InlayBlock block)
{
    InlayBlock found;
    if (!inlay_block_at(block.module, address_of(block), &found) || found.id != block.id)
        inlay_fail("no block at %#lx", address_of(block));
    fprintf(out, "block\t%#lx\t%#lx\t%u\t%lu\n", address_of(block), inlay_function_address(inlay_block_function(block)),
            inlay_block_arrivals(block), earlier ? inlay_earlier_count(earlier, block) : 0);
    for (size_t i = 0; i < inlay_instruction_count(block); i++) {
        InlayInstruction at = inlay_instruction(block, i);
        fprintf(out, "instruction\t%#lx\t%s\t%s\t%d\t%u\t%u\t%#lx\t%s\t%s\t%u\n", at.address, inlay_opcode(at),
                inlay_disassembly(at), inlay_class(at), inlay_vector_width(at), inlay_flops(at),
                inlay_branch_target(at), inlay_import_name(at), inlay_source_line(at).file, inlay_source_line(at).line);
    }
}

static void write_loop(FILE *out, InlayFunction function, InlayLoop loop)
{
    size_t blocks = 0;
    for (size_t i = 0; i < inlay_block_count(function); i++)
        blocks += inlay_loop_contains(loop, inlay_block(function, i));
    fprintf(out, "loop\t%#lx\t%s\t%u\t%zu\n", address_of(loop.head), inlay_function_name(function), loop.depth, blocks);
}

static void instrument(InlayModule *module)
{
    if (!inlay_module_is_program(module))
        return;
    FILE *out = fopen(inlay_option("out"), "w");
    if (!out) {
        inlay_fail("%s: cannot write", inlay_option("out"));
        return;
    }
    for (size_t i = 0; i < inlay_function_count(module); i++) {
        InlayFunction function = inlay_function(module, i);
        fprintf(out, "function\t%#lx\t%s\t%d\t%d\n", inlay_function_address(function), inlay_function_name(function),
                inlay_function_is_part(function), inlay_function_matches(function, inlay_option("glob")));
        for (size_t j = 0; j < inlay_block_count(function); j++)
            write_block(out, inlay_block(function, j));
        for (size_t j = 0; j < inlay_loop_count(function); j++)
            write_loop(out, function, inlay_loop(function, j));
    }
    for (int percent = 0; earlier && percent <= 100; percent += 25)
        fprintf(out, "hot\t%d\t%lu\n", percent, inlay_hot_count(earlier, percent / 100.0));
    fclose(out);
}

static const InlayOption options[] = {
    {"out", NULL, "the file to write"},
    {"glob", "main", "what to match the functions against"},
    {"earlier", NULL, "a profile to take counts from"},
    {0},
};

INLAY_TOOL(walker, .options = options, .configure = configure, .instrument = instrument);
