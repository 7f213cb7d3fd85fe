/* view_module.c: a row for each path. */
#include "report/names.h"
#include "report/paths.h"
#include "report/rows.h"
#include "report/views.h"

static bool add_modules(Table *table, const Report *report, __attribute__((unused)) Error *err)
{
    MetricRows rows = rows_start(table, report, WHOLE_FUNCTIONS);
    PathList paths = list_paths(table->arena, &report->counts);
    Keys names = {0}; /* numbered as `paths`, and then those that only the tool names */
    VEC_EACH (path, paths) {
        const char *name = path->first->map.path;
        RowKey key = {.first = key_number(&rows.scratch, &names, name, strlen(name))};
        if (path->executed)
            rows_add(&rows, key,
                     CELLS({.text = name}, {path->executed}, {.text = path->build_ids}, {.text = path->hashes}));
    }
    for (size_t i = 0; i < report->results.points.count; i++) {
        const char *name = module_path(report, report->results.points.items[i].place.module);
        uint32_t id = key_number(&rows.scratch, &names, name, strlen(name));
        PathCounts path = id < paths.count ? paths.items[id] : (PathCounts){.build_ids = "", .hashes = ""};
        rows_credit(&rows, (RowKey){.first = id},
                    CELLS({.text = name}, {0}, {.text = path.build_ids}, {.text = path.hashes}), i);
    }
    rows_finish(&rows);
    return true;
}

const View view_module = {
    .name = "module",
    .summary = "programs and libraries",
    .columns = {{"module", COLUMN_TEXT},
                {"instructions", COLUMN_COST},
                {"build_id", COLUMN_DETAIL},
                {"hash", COLUMN_DETAIL}},
    .add_rows = add_modules,
};
