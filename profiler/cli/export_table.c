#include "profiler/analysis/tables/table_kind.h"
#include "profiler/analysis/views/redact.h"
#include "profiler/cli/destination.h"
#include "profiler/cli/export_options.h"
#include "profiler/output/export/csv.h"
#include "profiler/output/export/json.h"
#include "profiler/output/text/text_table.h"

struct table_export {
    const struct query *query;
    const Table *table, *shape;
    const char *delimiter; /* NULL for JSON */
    size_t *rows;
};

static void write_rows(FILE *stream, const void *context)
{
    const struct table_export *export = context;
    struct json_stream json = {stream, export->shape};
    struct csv csv = {stream, export->delimiter, export->shape};
    if (export->delimiter) {
        csv_print_header(&csv);
        query_visit(export->query, export->table, csv_print_row, &csv, NULL);
    } else {
        query_visit(export->query, export->table, json_stream_row, &json, NULL);
        json_stream_end(&json);
    }
    *export->rows = csv.rows + json.count;
}

static int write_query(const ExportOptions *options, bool as_json, const struct query *query,
                       const Table *table, struct etl_access access, const char *absence)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Table) shape = query_shape(query, table, &error);
    if (!shape)
        return cli_fail(error);
    size_t rows = 0;
    int status = destination_write(
        options->output, access, write_rows,
        &(struct table_export){query, table, shape, as_json ? NULL : options->delimiter, &rows});
    if (status == EXIT_DONE && (rows == 0 || absence))
        cli_say("the table is empty: %s.", absence ? absence : "no row matches the selection");
    return status;
}

static int list_columns(const ExportOptions *options, const struct table_kind *kind, bool as_json)
{
    g_autoptr(Table) rows = table_kind_describe(kind);
    if (options->format || options->output)
        return write_query(
            options, as_json,
            &(struct query){.columns = {PLAIN("column"), PLAIN("type"), PLAIN("meaning")}}, rows,
            OPEN_TO_ALL, NULL);
    struct terminal terminal = terminal_of(stdout);
    terminal.width = SIZE_MAX;
    text_table_print(&terminal, rows, SIZE_MAX);
    return cli_finish(EXIT_DONE);
}

/* On a table without rows, so that a slip is told before a large trace is loaded. */
static bool make_query(const ExportOptions *options, const struct table_kind *kind,
                       struct query *query, GStringChunk *text, bool *names_source, GError **error)
{
    g_autoptr(Profile) empty = profile_new();
    g_autoptr(Table) table = kind->build(empty, &options->input.choice.tasks);
    g_autofree char *plain = table_kind_columns(kind, table);
    /* Samples of short tasks weigh less, so their number would rank them too high. */
    bool by_weight =
        kind == table_kinds && options->group_by && !options->columns && !options->sort;
    struct query_text lists = {options->columns, options->group_by,
                               by_weight ? "weight" : options->sort, plain, kind->group_columns};
    if (!query_text_parse(query, &lists, table, text, error) ||
        !table_kind_restrict(table, &options->input.choice.tasks, query, error))
        return false;
    *names_source = kind == table_kinds && query_uses(query, table, "source");
    g_autoptr(Table) shape = query_shape(query, table, error);
    return shape;
}

/* Whether a total would add seconds to events, or one event to another. */
static bool mixes_sources(const struct query *query, const Table *table)
{
    struct query probe = *query;
    bool adds_weights = false;
    size_t keys = 0;
    memset(probe.columns, 0, sizeof(probe.columns));
    for (const struct query_column *each = query->columns; each->source; each++) {
        if (!each->aggregate && g_str_equal(each->source, "source"))
            return false;
        if (!each->aggregate)
            probe.columns[keys++] = (struct query_column){each->source, each->title};
        adds_weights |= g_str_equal(each->source, "weight") && each->aggregate &&
                        each->aggregate < AGGREGATE_COUNT;
    }
    if (!adds_weights)
        return false;
    probe.columns[keys] = (struct query_column){"source", "sources", AGGREGATE_UNIQUE};
    memcpy(probe.sort, (const char *[QUERY_MAX_SORT]){"sources"}, sizeof(probe.sort));
    probe.limit = 1;
    g_autoptr(Table) most = query_run(&probe, table, NULL);
    return most && most->row_count > 0 && table_cell(most, 0, keys).integer > 1;
}

int export_table(ExportOptions *options, bool as_json)
{
    g_autoptr(GError) error = NULL;
    const struct table_kind *kind =
        options->table ? table_kind_find(options->table, &error) : table_kinds;
    if (kind && options->list_columns)
        return list_columns(options, kind, as_json);

    if (kind && kind != table_kinds && options->input.source)
        return cli_usage_error(&command_export, "--source is for the table of samples");

    g_autoptr(GStringChunk) text = g_string_chunk_new(256);
    struct query query = {.limit = options->limit};
    bool names_source = false;
    g_autoptr(Profile) profile =
        kind && make_query(options, kind, &query, text, &names_source, &error)
            ? input_load(&options->input, &error)
            : NULL;
    if (!profile)
        return cli_fail(error);
    struct selection selection = options->input.selection;
    if (names_source && !options->input.source)
        selection.source = ALL_SAMPLED_SOURCES;
    export_warn_if_doubtful(profile);
    redact_other_tasks(profile, selection);
    g_autoptr(Table) table = table_kind_build(kind, profile, &selection, &query);
    if (selection.source == ALL_SAMPLED_SOURCES && mixes_sources(&query, table))
        return cli_usage_error(&command_export,
                               "this would add up the weights of several sources, which have "
                               "different units; group by source too, or give --source");
    return write_query(
        options, as_json, &query, table, profile->file.access,
        options->input.source && kind == table_kinds ? NULL : table_kind_absence(kind, profile));
}
