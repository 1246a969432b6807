/* The JSON that scripts rely on. Keys may be added, but never changed or taken away. */
#pragma once

#include <jansson.h>

#include "profiler/analysis/findings/assessment.h"
#include "profiler/analysis/query/table.h"

void json_print_report(FILE *stream, const Profile *profile, const Assessment *assessment,
                       const char *view, const Table *rows);
void json_print_check(FILE *stream, const Profile *profile, const Assessment *assessment);

/* Takes over `document`. The output is ASCII, so no control character reaches a terminal. */
void json_print(FILE *stream, json_t *document, bool indented);

/* Null for NULL, and with bytes that are not UTF-8 replaced. */
json_t *json_text(const char *text);

/* Null for a negative number, which stands for "none". */
json_t *json_unless_negative(double number);

/* Of a stored table. */
json_t *json_rows(const Table *table);

/* A report without its view. */
json_t *json_summary(const Profile *profile, const Assessment *assessment);

json_t *json_findings(const Assessment *assessment);

/* An array of rows that is written as they come, each on a line. */
struct json_stream {
    FILE *stream;
    const Table *shape;
    size_t count;
};

/* A query_visitor, whose context is the struct json_stream. */
void json_stream_row(void *context, const struct value *cells);
void json_stream_end(const struct json_stream *rows);
