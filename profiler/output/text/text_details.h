/* The two views that are more than a table. */
#pragma once

#include "profiler/analysis/query/table.h"
#include "profiler/output/text/terminal.h"

/* The annotate view, as a listing. */
void text_details_source(const struct terminal *terminal, const Table *rows);

/* Below the modules view: where better names were looked for, for its first `limit` rows. */
void text_details_places(const struct terminal *terminal, const Table *modules, size_t limit);
