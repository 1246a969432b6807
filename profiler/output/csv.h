/* CSV as RFC 4180 has it, written row by row. Text can neither steer a terminal nor run as a
 * formula. */
#pragma once

#include <stdio.h>

#include "profiler/analysis/table.h"

/* How one column's numbers are shown, where that is prescribed. */
struct csv_format {
    double scale; /* 0: as they are */
    int decimals;
};

struct csv {
    FILE *stream;
    const char *delimiter;
    const Table *shape;
    const struct csv_format *formats; /* one for each column, or NULL */
    size_t rows;                      /* so far */
};

void csv_print_header(const struct csv *csv);

/* A query_visitor, whose context is the struct csv. */
void csv_print_row(void *context, const struct value *cells);
