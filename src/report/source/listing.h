/* listing.h: the lines that annotated source shows, in order, with their figures. */
#ifndef INLAY_REPORT_SOURCE_LISTING_H
#define INLAY_REPORT_SOURCE_LISTING_H

#include "report/source/annotations.h"

typedef struct {
    uint32_t number;
    const char *text;
    const CountedLine *counts; /* NULL if it has no code */
    uint64_t value;            /* of the listing's metric */
    const Remark *remarks;
    size_t remark_count;
    const Way *ways;
    size_t way_count;
} ListedLine;

typedef struct {
    const SourceFile *source;
    SourceText text;
    VEC(ListedLine) lines; /* none unless the text is the same */
} ListedFile;

typedef struct {
    VEC(ListedFile) files; /* costliest first */
    uint64_t executed;     /* by all lines that pass the filters, shown or not */
    const Metric *metric;  /* if there is one, it ranks the lines */
    bool is_cut;           /* lines that ran were left out for being too cold */
} Listing;

/* The costliest lines with their context, or all that --file or --function asks for. Fails if no line passes the
 * filters. It lasts until the finder is closed. */
bool make_listing(const Report *report, Finder *finder, Listing *listing, Error *err);

#endif
