#include "profiler/analysis/views/selected_samples.h"

#include "profiler/analysis/tables/tables.h"

static Table *prepare(const Profile *profile, const struct selection *selection,
                      struct query *query)
{
    selection_restrict(selection, query);
    query->whole = profile_source(profile, selection->source)->total;
    return table_of_samples(profile, selection, (struct sample_rows){.gaps = true});
}

Table *selected_samples_query(const Profile *profile, const struct selection *selection,
                              struct query *query, GError **error)
{
    g_autoptr(Table) samples = prepare(profile, selection, query);
    return query_run(query, samples, error);
}

bool selected_samples_visit(const Profile *profile, const struct selection *selection,
                            struct query *query, query_visitor *visit, void *context,
                            GError **error)
{
    g_autoptr(Table) samples = prepare(profile, selection, query);
    return query_visit(query, samples, visit, context, error);
}
