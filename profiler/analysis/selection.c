#include "profiler/analysis/selection.h"

#include "profiler/analysis/tables.h"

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

static Table *prepare(const Profile *profile, const struct selection *selection,
                      struct query *query)
{
    selection_restrict(selection, query);
    query->whole = profile_source(profile, selection->source)->total;
    return samples_table_with(profile, selection, (struct sample_rows){.gaps = true});
}

Table *selection_query(const Profile *profile, const struct selection *selection,
                       struct query *query, GError **error)
{
    g_autoptr(Table) samples = prepare(profile, selection, query);
    return query_run(query, samples, error);
}

bool selection_visit(const Profile *profile, const struct selection *selection, struct query *query,
                     query_visitor *visit, void *context, GError **error)
{
    g_autoptr(Table) samples = prepare(profile, selection, query);
    return query_visit(query, samples, visit, context, error);
}
