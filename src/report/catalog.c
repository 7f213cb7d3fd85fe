/* catalog.c: each folder of views or formats has a list, which ends with NULL. */
#include "report/catalog.h"
#include "report/code/list.h"
#include "report/export/list.h"
#include "report/source/list.h"
#include "report/views.h"

static const View *const standard_views[] = {&view_module,      &view_function,      &view_block,   &view_edge,
                                             &view_instruction, &view_line,          &view_process, &view_thread,
                                             &view_unobserved,  &view_rank,          &view_caller,  &view_stack,
                                             &view_call,        &view_module_caller, &view_path,    NULL};
static const Format *const standard_formats[] = {&format_text, &format_csv, &format_json, NULL};

const View *view_number(size_t index)
{
    const View *const *lists[] = {standard_views, code_views, source_views};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const View *const *view = lists[i]; *view; view++)
            if (!index--)
                return *view;
    return NULL;
}

const Format *format_number(size_t index)
{
    const Format *const *lists[] = {standard_formats, export_formats, source_formats};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const Format *const *format = lists[i]; *format; format++)
            if (!index--)
                return *format;
    return NULL;
}

const View *find_view(const char *name)
{
    const View *view;
    for (size_t i = 0; (view = view_number(i)) && strcmp(view->name, name) != 0; i++) {
    }
    return view;
}

const Format *find_format(const char *name)
{
    const Format *format;
    for (size_t i = 0; (format = format_number(i)) && strcmp(format->name, name) != 0; i++) {
    }
    return format;
}
