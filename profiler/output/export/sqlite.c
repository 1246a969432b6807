#include "profiler/output/export/sqlite.h"

#include <inttypes.h>
#include <sqlite3.h>

#include "profiler/analysis/model/metrics.h"
#include "profiler/analysis/tables/table_kind.h"

/* After a failure nothing more is done, and `problem` has the first. */
struct database {
    sqlite3 *handle;
    sqlite3_stmt *insert; /* into the table at hand */
    const Table *shape;
    char *problem;
    bool *used_stacks; /* those that a row refers to, and their callers */
    const Profile *profile;
};

static void check(struct database *database, int status)
{
    if (status != SQLITE_OK && status != SQLITE_DONE && !database->problem)
        database->problem = g_strdup(sqlite3_errmsg(database->handle));
}

static const char *type_of(enum unit unit)
{
    if (unit == UNIT_TEXT || unit == UNIT_ADDRESS)
        return "TEXT";
    return unit == UNIT_ID || unit == UNIT_FLAG || unit == UNIT_COUNT || unit == UNIT_BYTES
               ? "INTEGER"
               : "REAL";
}

/* Names are our own. All that comes from a trace is bound. */
static void create_table(struct database *database, const char *name, const Table *shape)
{
    g_autoptr(GString) create = g_string_new(NULL);
    g_autoptr(GString) insert = g_string_new(NULL);
    g_string_printf(create, "CREATE TABLE %s (", name);
    g_string_printf(insert, "INSERT INTO %s VALUES (", name);
    for (guint i = 0; i < shape->columns->len; i++) {
        const struct column *column = table_column(shape, i);
        g_string_append_printf(create, "%s%s %s%s", i ? ", " : "", column->name,
                               type_of(column->unit),
                               g_str_equal(column->name, "id") ? " PRIMARY KEY" : "");
        g_string_append(insert, i ? ", ?" : "?");
    }
    sqlite3_finalize(database->insert);
    check(database,
          sqlite3_exec(database->handle, g_string_append_c(create, ')')->str, NULL, NULL, NULL));
    check(database, sqlite3_prepare_v2(database->handle, g_string_append_c(insert, ')')->str, -1,
                                       &database->insert, NULL));
    database->shape = shape;
}

static void insert_row(void *context, const struct value *cells)
{
    struct database *database = context;
    if (database->problem)
        return;
    for (int i = 0; i < (int)database->shape->columns->len; i++) {
        if (cells[i].type == VALUE_TEXT)
            sqlite3_bind_text(database->insert, i + 1, cells[i].text, -1, SQLITE_STATIC);
        else if (cells[i].type == VALUE_REAL)
            sqlite3_bind_double(database->insert, i + 1, cells[i].real);
        else if (cells[i].type == VALUE_NULL)
            sqlite3_bind_null(database->insert, i + 1);
        else if (table_column(database->shape, (size_t)i)->unit == UNIT_ADDRESS)
            sqlite3_bind_text(database->insert, i + 1,
                              g_strdup_printf("0x%" PRIx64, (uint64_t)cells[i].integer), -1,
                              g_free);
        else
            sqlite3_bind_int64(database->insert, i + 1, cells[i].integer);
    }
    check(database, sqlite3_step(database->insert));
    sqlite3_reset(database->insert);
}

static void note_stacks(struct database *database, const struct value *cells)
{
    for (guint i = 0; i < database->shape->columns->len; i++) {
        if (cells[i].type != VALUE_INTEGER ||
            !g_str_has_suffix(table_column(database->shape, i)->name, "stack_id"))
            continue;
        for (size_t stack = (size_t)cells[i].integer; !database->used_stacks[stack];
             stack = profile_stack(database->profile, stack)->caller)
            database->used_stacks[stack] = true;
    }
}

static void insert_queried_row(void *database, const struct value *cells)
{
    note_stacks(database, cells);
    insert_row(database, cells);
}

static void add_query(struct database *database, const char *name, const Table *table,
                      struct selection selection, struct query *query)
{
    selection.process = table_find_column(table, "process") < 0 ? NULL : selection.process;
    selection.pid = table_find_column(table, "pid") < 0 ? -1 : selection.pid;
    selection.tid = table_find_column(table, "tid") < 0 ? -1 : selection.tid;
    selection_restrict(&selection, query);
    g_autoptr(Table) shape = query_shape(query, table, NULL);
    create_table(database, name, shape);
    query_visit(query, table, insert_queried_row, database, NULL);
}

static void add_table(struct database *database, const Profile *profile,
                      const struct table_kind *kind, struct selection selection)
{
    g_autoptr(Table) table = kind->build(profile, &selection);
    struct query query = {0};
    for (guint i = 0, count = 0; i < table->columns->len; i++) {
        const struct column *column = table_column(table, i);
        bool is_of_module = kind == table_kinds && (g_str_equal(column->name, "path") ||
                                                    g_str_equal(column->name, "build_id"));
        if (g_str_has_suffix(column->name, "stack_id") ||
            (column->meaning && !g_str_has_suffix(column->name, "stack") && !is_of_module))
            query.columns[count++].source = column->name;
    }
    selection.filter = kind == table_kinds ? selection.filter : NULL;
    add_query(database, kind->name, table, selection, &query);
}

static void add_unsampled(struct database *database, const Profile *profile,
                          const struct selection *selection)
{
    g_autoptr(Table) table =
        table_of_samples(profile, selection, (struct sample_rows){.gaps = true});
    struct query query = {.columns = {PLAIN("process"), PLAIN("pid"), PLAIN("tid"),
                                      RENAMED("function", "cause"), SUM("weight", NULL)}};
    query_add_condition(&query, "count", COMPARE_EQUAL, integer_value(0));
    add_query(database, "unsampled", table, *selection, &query);
}

static void add_frames(struct database *database, const Profile *profile)
{
    g_autoptr(Table) shape = table_new_stored((struct column[]){{"id", UNIT_ID},
                                                                {"function", UNIT_TEXT},
                                                                {"module", UNIT_TEXT},
                                                                {"file", UNIT_TEXT},
                                                                {"line", UNIT_ID},
                                                                {"inlined", UNIT_FLAG},
                                                                {"kernel", UNIT_FLAG},
                                                                {0}});
    create_table(database, "frames", shape);
    g_autofree bool *used = g_new0(bool, profile->code.locations->len);
    for (guint i = 1; i < profile->code.stacks->len; i++)
        used[profile_stack(profile, i)->location] |= database->used_stacks[i];
    for (guint i = 0; i < profile->code.locations->len; i++) {
        const struct location *location = profile_location(profile, i);
        const struct profile_module *module = profile_module(profile, location->module);
        for (uint32_t level = 0; used[i] && level < location->depth; level++) {
            const struct frame *frame = profile_frame(profile, location->first_frame + level);
            const struct function *function = profile_function(profile, frame->function);
            insert_row(database,
                       (struct value[]){
                           integer_value(location->first_frame + level), text_value(function->name),
                           text_value(function->kind == FUNCTION_MARKER ? NULL : module->name),
                           text_value(frame->file), integer_unless_zero(frame->line),
                           integer_value(level + 1 < location->depth),
                           integer_value(module->kind == FRAME_KERNEL)});
        }
    }
}

/* A node keeps its number for its innermost frame. The frames around that get new ones. */
static void add_stacks(struct database *database, const Profile *profile)
{
    g_autoptr(Table) shape = table_new_stored(
        (struct column[]){{"id", UNIT_ID}, {"caller_id", UNIT_ID}, {"frame_id", UNIT_ID}, {0}});
    create_table(database, "stacks", shape);
    int64_t spare = profile->code.stacks->len;
    for (guint i = 1; i < profile->code.stacks->len; i++) {
        const struct location *location =
            profile_location(profile, profile_stack(profile, i)->location);
        int64_t caller = profile_stack(profile, i)->caller;
        for (uint32_t level = location->depth; database->used_stacks[i] && level-- > 0;) {
            int64_t id = level ? spare++ : i;
            insert_row(database, (struct value[]){integer_value(id), integer_unless_zero(caller),
                                                  integer_value(location->first_frame + level)});
            caller = id;
        }
    }
}

static void add_summary(struct database *database, const Profile *profile,
                        const Assessment *assessment)
{
    g_autoptr(Table) figures = table_new_stored((struct column[]){
        {"name", UNIT_TEXT}, {"value", UNIT_RATIO}, {"source_or_reason", UNIT_TEXT}, {0}});
    create_table(database, "metrics", figures);
    struct metrics metrics = metrics_compute(profile);
    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        insert_row(
            database,
            (struct value[]){text_value(metric_name(id)),
                             metrics.of[id].known ? real_value(metrics.of[id].value) : NULL_VALUE,
                             text_value(metrics.of[id].why)});

    g_autoptr(Table) findings = table_new_stored((struct column[]){{"code", UNIT_TEXT},
                                                                   {"severity", UNIT_TEXT},
                                                                   {"message", UNIT_TEXT},
                                                                   {"remedy", UNIT_TEXT},
                                                                   {0}});
    create_table(database, "findings", findings);
    for (guint i = 0; i < assessment->findings->len; i++) {
        const struct finding *finding = assessment->findings->pdata[i];
        insert_row(database,
                   (struct value[]){text_value(finding->code),
                                    text_value(assessment_severity_name(finding->severity)),
                                    text_value(finding->message), text_value(finding->remedy)});
    }
}

GBytes *sqlite_build(const Profile *profile, const Assessment *assessment,
                     const struct selection *selection, GError **error)
{
    g_autoptr(Table) samples = table_kinds->build(profile, selection);
    g_autoptr(Table) fitting =
        query_shape(&(struct query){.filter = selection->filter}, samples, error);
    if (!fitting)
        return NULL;

    g_autofree bool *used_stacks = g_new0(bool, profile->code.stacks->len);
    struct database database = {.used_stacks = used_stacks, profile};
    check(&database, sqlite3_open(":memory:", &database.handle));
    check(&database, sqlite3_exec(database.handle, "BEGIN", NULL, NULL, NULL));
    for (const struct table_kind *kind = table_kinds; kind->name; kind++)
        add_table(&database, profile, kind, *selection);
    add_unsampled(&database, profile, selection);
    add_frames(&database, profile);
    add_stacks(&database, profile);
    add_summary(&database, profile, assessment);
    sqlite3_finalize(database.insert);
    check(&database, sqlite3_exec(database.handle, "COMMIT", NULL, NULL, NULL));

    sqlite3_int64 size = 0;
    void *contents = database.problem ? NULL : sqlite3_serialize(database.handle, "main", &size, 0);
    if (!contents)
        g_set_error(error, ANALYSIS_ERROR, ANALYSIS_ERROR_ABSENT, "cannot build the database: %s",
                    database.problem ? database.problem
                                     : "it is over 2 GB; select a part with --range");
    sqlite3_close(database.handle);
    g_free(database.problem);
    return contents ? g_bytes_new_with_free_func(contents, (size_t)size, sqlite3_free, contents)
                    : NULL;
}
