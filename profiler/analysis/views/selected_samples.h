/* Queries on the selected rows of the samples table, but for Windows' idle ones. */
#pragma once

#include "profiler/analysis/tables/selection.h"

Table *selected_samples_query(const Profile *profile, const struct selection *selection,
                              struct query *query, GError **error);
bool selected_samples_visit(const Profile *profile, const struct selection *selection,
                            struct query *query, query_visitor *visit, void *context,
                            GError **error);
