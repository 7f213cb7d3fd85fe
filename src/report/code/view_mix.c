/* view_mix.c: counts times facts about the instructions: their classes, opcodes and floating-point operations. */
#include "base/keys.h"
#include "report/code/list.h"
#include "report/code/reader.h"
#include "report/code/rows.h"

/* An instruction that ran. */
typedef struct {
    InsnFacts facts;
    uint64_t count;
} Executed;

typedef VEC(Executed) ExecutedList;

typedef struct {
    void (*add_function)(Table *table, void *sums, const Function *function, ExecutedList executed);
    void (*add_unread)(Table *table, const UnreadCode *unread, size_t count);
    void *sums;
} Summing;

/* Hands over each function that passes the filters and can be read, and then what could not. */
static void sum_functions(Table *table, const Report *report, const Summing *summing)
{
    CodeReader reader = code_reader_open(report);
    FunctionList functions = functions_that_pass(table->arena, report);
    VEC_EACH (function, functions) {
        Arena scratch = {0};
        FunctionCode code = read_code(&scratch, &reader, function);
        const uint64_t *counts = function->counts->flow.instructions;
        ExecutedList executed = {0};
        for (size_t i = 0; code.insns && i < function->counts->graph.lengths.count; i++)
            if (counts[i])
                VEC_PUSH(&scratch, executed,
                         (Executed){code.describer->facts(code_bytes(&code, i), insn_site(&code.insns[i])), counts[i]});
        summing->add_function(table, summing->sums, function, executed);
        arena_free(&scratch);
    }
    if (reader.unread.count)
        summing->add_unread(table, reader.unread.items, reader.unread.count);
    note_unread_code(&reader);
    code_reader_close(&reader);
}

static uint64_t total_unread(const UnreadCode *unread, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += unread[i].executed;
    return total;
}

/* The instructions that share a key. */
typedef struct {
    InsnFacts first;
    uint64_t executed, loads, stores;
} Group;

typedef struct {
    Keys keys;
    VEC(Group) groups;
} Groups;

static void add_to_group(Arena *arena, Groups *sums, const Executed *executed, const void *key, size_t key_size)
{
    uint32_t number = key_number(arena, &sums->keys, key, key_size);
    if (number == sums->groups.count)
        VEC_PUSH(arena, sums->groups, (Group){.first = executed->facts});
    Group *group = &sums->groups.items[number];
    group->executed += executed->count;
    group->loads += executed->facts.loads ? executed->count : 0;
    group->stores += executed->facts.stores ? executed->count : 0;
}

static void group_by_class(Table *table, void *sums, __attribute__((unused)) const Function *function,
                           ExecutedList executed)
{
    VEC_EACH (each, executed)
        add_to_group(table->arena, sums, each, KEY_OF(each->facts.kind, each->facts.vector_width));
}

static void add_unknown_class(Table *table, const UnreadCode *unread, size_t count)
{
    TABLE_ADD(table, {.text = UNKNOWN_CODE}, {NO_VALUE}, {total_unread(unread, count)}, {NO_VALUE}, {NO_VALUE});
}

static bool add_classes(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    static const char *const names[] = {
        [INLAY_OTHER] = "other",     [INLAY_NO_OP] = "no-op",   [INLAY_MOVE] = "move",
        [INLAY_INTEGER] = "integer", [INLAY_FLOAT] = "float",   [INLAY_STRING] = "string",
        [INLAY_ATOMIC] = "atomic",   [INLAY_JUMP] = "jump",     [INLAY_BRANCH] = "branch",
        [INLAY_CALL] = "call",       [INLAY_RETURN] = "return", [INLAY_SYSTEM_CALL] = "system-call",
    };
    Groups sums = {0};
    sum_functions(table, report, &(Summing){group_by_class, add_unknown_class, &sums});
    VEC_EACH (group, sums.groups)
        TABLE_ADD(table, {.text = names[group->first.kind]}, {group->first.vector_width}, {group->executed},
                  {group->loads}, {group->stores});
    return true;
}

const View view_mix = {
    .name = "mix",
    .summary = "classes of instructions and vector widths, with loads and stores",
    .columns = {{"class", COLUMN_TEXT},
                {"width", COLUMN_NUMBER},
                {"instructions", COLUMN_COST},
                {"loads", COLUMN_COUNT},
                {"stores", COLUMN_COUNT}},
    .add_rows = add_classes,
    .applies_filters = true,
};

static void group_by_opcode(Table *table, void *sums, __attribute__((unused)) const Function *function,
                            ExecutedList executed)
{
    VEC_EACH (each, executed)
        add_to_group(table->arena, sums, each, each->facts.opcode, strlen(each->facts.opcode));
}

static void add_unknown_opcode(Table *table, const UnreadCode *unread, size_t count)
{
    TABLE_ADD(table, {.text = UNKNOWN_CODE}, {total_unread(unread, count)});
}

static bool add_opcodes(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    Groups sums = {0};
    sum_functions(table, report, &(Summing){group_by_opcode, add_unknown_opcode, &sums});
    VEC_EACH (group, sums.groups)
        TABLE_ADD(table, {.text = group->first.opcode}, {group->executed});
    return true;
}

const View view_opcode = {
    .name = "opcode",
    .summary = "opcodes",
    .columns = {{"opcode", COLUMN_TEXT}, {"instructions", COLUMN_COST}},
    .add_rows = add_opcodes,
    .applies_filters = true,
};

static void add_function_flops(Table *table, __attribute__((unused)) void *sums, const Function *function,
                               ExecutedList executed)
{
    uint64_t by_precision[PRECISION_COUNT] = {0}, scalar = 0, vector = 0;
    VEC_EACH (each, executed) {
        by_precision[each->facts.precision] += each->count * each->facts.flops;
        *(each->facts.vector_width ? &vector : &scalar) += each->count * each->facts.flops;
    }
    const MapRegion *region = function->counts->region;
    if (scalar || vector)
        TABLE_ADD(table, {.text = function->map->path}, {.text = function_name(table->arena, function->map, region)},
                  {region->address}, {scalar + vector}, {by_precision[PRECISION_HALF]},
                  {by_precision[PRECISION_SINGLE]}, {by_precision[PRECISION_DOUBLE]},
                  {by_precision[PRECISION_EXTENDED]}, {scalar}, {vector}, {function->counts->executed});
}

static void add_unknown_flops(Table *table, const UnreadCode *unread, size_t count)
{
    for (size_t i = 0; i < count; i++)
        TABLE_ADD(table, {.text = unread[i].path}, {.text = UNKNOWN_CODE}, {NO_VALUE}, {0}, {NO_VALUE}, {NO_VALUE},
                  {NO_VALUE}, {NO_VALUE}, {NO_VALUE}, {NO_VALUE}, {unread[i].executed});
}

static bool add_flops(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    sum_functions(table, report, &(Summing){add_function_flops, add_unknown_flops, NULL});
    if (!table->rows.count && report_has_flow(report))
        report_note(report, "No floating-point operations were counted.");
    return true;
}

const View view_flops = {
    .name = "flops",
    .summary = "floating-point operations of each function",
    .columns = {{"module", COLUMN_MODULE},
                {"function", COLUMN_FUNCTION},
                {"address", COLUMN_ADDRESS},
                {"flops", COLUMN_COST},
                {"half", COLUMN_COUNT},
                {"single", COLUMN_COUNT},
                {"double", COLUMN_COUNT},
                {"extended", COLUMN_COUNT},
                {"scalar", COLUMN_COUNT},
                {"vector", COLUMN_COUNT},
                {"instructions", COLUMN_COUNT}},
    .add_rows = add_flops,
    .applies_filters = true,
};
