/* outlook.h: the report of `inlay scale`: formulas ranked by growth, with what they predict. */
#ifndef INLAY_REPORT_GROWTH_OUTLOOK_H
#define INLAY_REPORT_GROWTH_OUTLOOK_H

#include "model/growth.h"
#include "report/report.h"

typedef struct {
    Strings functions, modules, metrics; /* patterns */
    Settings prediction;
    const char *limit; /* an order, or NULL */
    bool has_top;
    uint32_t top; /* for each metric; 0 for all */
} OutlookRequest;

typedef struct {
    const GrowthRow *row;
    Order order;
    double count;     /* at the largest point */
    double predicted; /* or NAN */
    /* Where its leading term passes the greatest of the others, in the parameter `crossing_parameter`; or NAN. */
    double crossing;
    size_t crossing_parameter;
    Formula leading, overtaken;
    bool is_minor; /* it has no formula, and too small a share to matter */
} RankedRow;

typedef struct {
    GrowthMetric metric;
    RankedRow total; /* its `row` is NULL if there is none */
    VEC(RankedRow) functions;
} OutlookSection;

typedef struct {
    Arena *arena;
    const OutlookRequest *request;
    const Growth *growth;
    double largest[MOST_PARAMETERS], target[MOST_PARAMETERS]; /* the point that was run, and the one to predict */
    VEC(OutlookSection) sections;
    Notes notes;
    Notes excesses; /* a sentence for each row that is over the limit */
} Outlook;

/* Fails if the request names what these parameters lack. */
bool outlook_check(Arena *arena, const OutlookRequest *request, const Grid *grid, Error *err);
bool outlook_make(const OutlookRequest *request, const Growth *growth, Outlook *outlook, Error *err);

/* How many of the section's functions a format shows. */
size_t outlook_shown(const Outlook *outlook, const OutlookSection *section, bool is_for_people);
/* The section's total and its top functions, as people read them. */
Table outlook_table(const Outlook *outlook, const OutlookSection *section);
/* One printable sentence on the method and the sizes. */
const char *outlook_heading(const Outlook *outlook);
const char *row_name(const GrowthRow *row);
/* Grouped, or with an exponent if it is very large. */
const char *amount_text(Arena *arena, double amount);

void outlook_write_text(FILE *out, const Outlook *outlook);
void outlook_write_csv(FILE *out, const Outlook *outlook);
void outlook_write_json(FILE *out, const Outlook *outlook);
void outlook_write_html(FILE *out, const Outlook *outlook);

#endif
