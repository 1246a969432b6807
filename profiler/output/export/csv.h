/* CSV as RFC 4180 has it, written row by row. Text can neither steer a terminal nor run as a
 * formula. */
#pragma once

#include <stdio.h>

#include "profiler/analysis/query/table.h"

struct csv {
    FILE *stream;
    const char *delimiter;
    const Table *shape;
    const struct number_format *formats; /* one for each column, or NULL */
    size_t rows;                         /* so far */
};

void csv_print_header(const struct csv *csv);

/* A query_visitor, whose context is the struct csv. */
void csv_print_row(void *context, const struct value *cells);
