#include "profiler/analysis/tables/table_kind.h"

static Table *samples_table(const Profile *profile, const struct selection *selection)
{
    return table_of_samples(profile, selection, (struct sample_rows){.idle = true});
}

const struct table_kind table_kinds[] = {
    {"samples", samples_table,
     "time,cpu,process,pid,tid,thread,source,module,function,file,line,address,stack,count,weight",
     "count:sum,weight:sum"},
    {"switches", table_of_switches, NULL,
     "count:sum,cpu_time_s:sum,wait_time_s:sum,inactive_time_s:sum"},
    {"processes", table_of_processes, NULL, "count:sum,cpu_time_s:sum"},
    {"threads", table_of_threads, NULL, "count:sum,cpu_time_s:sum"},
    {"images", table_of_images, NULL, "count:sum"},
    {"faults", table_of_faults, NULL, "count:sum,duration_s:sum"},
    {"marks", table_of_marks, NULL, "count:sum,duration_s:sum"},
    {"counters", table_of_counters, NULL, "count:sum"},
    {0},
};

const struct table_kind *table_kind_find(const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (const struct table_kind *kind = table_kinds; kind->name; kind++) {
        if (g_ascii_strcasecmp(kind->name, name) == 0)
            return kind;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", kind->name);
    }
    g_set_error(error, ANALYSIS_ERROR, ANALYSIS_ERROR_QUERY,
                "there is no table '%s'; choose from %s", name, known->str);
    return NULL;
}

Table *table_kind_build(const struct table_kind *kind, const Profile *profile,
                        const struct selection *selection, const struct query *query)
{
    for (const struct query_column *column = query->columns;
         kind->build == samples_table && column->source; column++)
        if (column->aggregate == AGGREGATE_SUM &&
            (g_str_equal(column->source, "weight") || g_str_equal(column->source, "share")))
            return table_of_samples(profile, selection,
                                    (struct sample_rows){.gaps = true, .idle = true});
    return kind->build(profile, selection);
}

char *table_kind_columns(const struct table_kind *kind, const Table *table)
{
    GString *list = g_string_new(kind->plain_columns);
    for (guint i = 0; !kind->plain_columns && i < table->columns->len; i++)
        if (table_column(table, i)->meaning)
            g_string_append_printf(list, "%s%s", list->len ? "," : "",
                                   table_column(table, i)->name);
    return g_string_free(list, false);
}

const char *table_kind_absence(const struct table_kind *kind, const Profile *profile)
{
    if (profile->recording.counting_only && kind->build != table_of_counters &&
        kind->build != table_of_processes)
        return "the trace holds counts from `stat`; try --table counters";
    if (kind->build == samples_table && profile->sampling.samples->len == 0)
        return "the trace has no samples, and `truecycle check` says why";
    if (kind->build == table_of_switches && !profile->tells.waits)
        return profile->tells.system == SYSTEM_LINUX
                   ? "the trace has no context switches; record with --waits"
                   : "the trace has no context switches; they need WPR's CSwitch "
                     "keyword, or our --waits";
    if (kind->build == table_of_faults && !profile->tells.faults)
        return profile->tells.system == SYSTEM_LINUX
                   ? "the trace has no faults; record with --faults"
                   : "the trace has no faults; they need WPR's HardFaults keyword";
    if (kind->build == table_of_marks && profile->marking.marks->len == 0)
        return "the trace has no marks";
    return kind->build == table_of_counters && profile->counting.counters->len == 0
               ? "the trace has no counter totals"
               : NULL;
}

Table *table_kind_describe(const struct table_kind *kind)
{
    static const char *const types[] = {
        [UNIT_TEXT] = "text",   [UNIT_ID] = "integer",      [UNIT_FLAG] = "flag",
        [UNIT_COUNT] = "count", [UNIT_SECONDS] = "seconds", [UNIT_MOMENT] = "time",
        [UNIT_SHARE] = "share", [UNIT_RATIO] = "number",    [UNIT_ADDRESS] = "address",
        [UNIT_BYTES] = "bytes"};
    g_autoptr(Profile) empty = profile_new();
    g_autoptr(Table) table = kind->build(empty, &(struct selection){NULL, -1, -1});
    Table *rows = table_new_stored(
        (struct column[]){{"column", UNIT_TEXT}, {"type", UNIT_TEXT}, {"meaning", UNIT_TEXT}, {0}});
    for (guint i = 0; i < table->columns->len; i++) {
        const struct column *column = table_column(table, i);
        if (column->meaning)
            table_add_row(rows, (struct value[]){text_value(column->name),
                                                 text_value(types[column->unit]),
                                                 text_value(column->meaning)});
    }
    return rows;
}

bool table_kind_restrict(const Table *table, const struct selection *selection, struct query *query,
                         GError **error)
{
    selection_restrict(selection, query);
    for (const struct condition *condition = query->conditions; condition->column; condition++) {
        if (table_find_column(table, condition->column) < 0) {
            g_set_error(error, ANALYSIS_ERROR, ANALYSIS_ERROR_QUERY,
                        "--%s selects nothing in this table, which has no such column",
                        condition->column);
            return false;
        }
    }
    return true;
}
