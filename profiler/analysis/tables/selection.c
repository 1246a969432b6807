#include "profiler/analysis/tables/selection.h"

void selection_restrict(const struct selection *selection, struct query *query)
{
    query->filter = selection->filter;
    if (selection->process)
        query_add_condition(query, "process", COMPARE_EQUAL, text_value(selection->process));
    if (selection->pid >= 0)
        query_add_condition(query, "pid", COMPARE_EQUAL, integer_value(selection->pid));
    if (selection->tid >= 0)
        query_add_condition(query, "tid", COMPARE_EQUAL, integer_value(selection->tid));
}
