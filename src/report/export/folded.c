/* folded.c: a line for each stack, with its frames between semicolons and then its own cost, as flamegraph.pl reads. */
#include "report/export/list.h"
#include "report/export/output.h"
#include "report/export/stacks.h"

/* The format has no quoting. A name must not hold a semicolon, nor end in what could be taken for a second count. */
static const char *frame_name(Arena *arena, const char *label)
{
    const char *text = printable(arena, label);
    Buffer name = {.arena = arena};
    for (; *text; text++) {
        if (*text == ';')
            put_characters(&name, "\\x3b");
        else if (*text == ' ' && !text[1 + strspn(text + 1, "0123456789.")])
            put_characters(&name, "\\x20");
        else
            put_bytes(&name, text, 1);
    }
    put_u8(&name, 0);
    return (const char *)name.data;
}

/* A stack's frames are found from the last to the first, so its line is filled in from the end. */
static void put_frames(Buffer *line, const Stacks *stacks, const char **names, uint32_t leaf)
{
    size_t size = 0;
    for (uint32_t id = leaf; id != NO_STACK; id = stacks->items[id].parent)
        size += strlen(names[id]) + 1;
    uint8_t *end = put_space(line, size) + size;
    for (uint32_t id = leaf; id != NO_STACK; id = stacks->items[id].parent) {
        *--end = id == leaf ? ' ' : ';';
        size_t length = strlen(names[id]);
        end -= length;
        memcpy(end, names[id], length);
    }
}

static bool write_folded(FILE *out, const Report *report, Error *err)
{
    Costs costs;
    if (!gather_costs(report, SUMMED_MEASURES, &costs, err))
        return false;
    Stacks stacks = stacks_to_rank(&costs);
    const char **names = ARENA_NEW(report->arena, const char *, stacks.count);
    const char **by_function = ARENA_NEW(report->arena, const char *, costs.function_count);
    Buffer line = {.arena = report->arena};
    for (uint32_t id = 0; id < stacks.count && !ferror(out); id++) {
        const Stack *stack = &stacks.items[id];
        const char **name = is_function(stack) ? &by_function[stack->function] : &names[id];
        if (!*name)
            *name = frame_name(report->arena, stack_label(&costs, stack));
        names[id] = *name;
        if (!stack->self[0])
            continue;
        put_frames(&line, &stacks, names, id);
        put_decimal(&line, stack->self[0]);
        put_u8(&line, '\n');
        drain(&line, out);
    }
    return true;
}

const Format format_folded = {.name = "folded", .summary = "stacks, for flame graphs", .write = write_folded};
