/* rows.h: cells that several of these views have. */
#ifndef INLAY_REPORT_CODE_ROWS_H
#define INLAY_REPORT_CODE_ROWS_H

#include "report/names.h"
#include "report/views.h"

static inline InlayPlace place_in(const Report *report, const Function *function, uint64_t address)
{
    FunctionId id = function_of_region(report, function->map, function->counts->region);
    return (InlayPlace){function_info(report, id).place.module, address};
}

static inline const char *label_of(const Report *report, const Function *function)
{
    return function_label(report, function_of_region(report, function->map, function->counts->region));
}

typedef struct {
    Cell file, line;
} LineCells;

static inline LineCells line_cells(const Report *report, const Function *function, uint64_t address)
{
    SourceLine line = line_at(report, place_in(report, function, address));
    return line.file ? (LineCells){{.text = line.file}, {line.line}} : (LineCells){{.text = ""}, {NO_VALUE}};
}

/* Sets a column from the others. Ratios do not add up, so the rows of generated code are merged first. */
static inline void derive_column(Table *table, size_t column, uint64_t (*derive)(const Cell *cells))
{
    table_merge(table, generated_path);
    VEC_EACH (row, table->rows)
        table->cells.items[row->first_cell + column].number = derive(&table->cells.items[row->first_cell]);
}

static inline uint64_t in_hundredths(double value)
{
    return (uint64_t)(100 * value + 0.5);
}

#endif
