#include <errno.h>

#include "profiler/analysis/views/choice.h"
#include "profiler/analysis/views/redact.h"
#include "profiler/cli/destination.h"
#include "profiler/cli/export_options.h"
#include "profiler/output/export/csv.h"
#include "profiler/wpt/exporter_config.h"
#include "profiler/wpt/wpa_profile.h"

struct batch {
    const ExportOptions *options;
    GHashTable *profiles; /* by path */
    GHashTable *written;  /* file names */
    int status;
};

struct preset_export {
    struct csv *csv;
    const struct query *query;
    const Table *table;
};

static void write_preset(FILE *stream, const void *context)
{
    const struct preset_export *export = context;
    export->csv->stream = stream;
    csv_print_header(export->csv);
    query_visit(export->query, export->table, csv_print_row, export->csv, NULL);
}

/* Two presets of one name, or one over two ranges, do not overwrite each other. */
static const char *choose_path(struct batch *batch, const struct wpa_preset *preset)
{
    const ExportOptions *options = batch->options;
    for (unsigned number = 1;; number++) {
        g_autofree char *ending =
            number > 1 ? g_strdup_printf("_%u.csv", number) : g_strdup(".csv");
        g_autofree char *name =
            g_strconcat(options->prefix ? options->prefix : "", preset->file_name, ending, NULL);
        char *path = g_build_filename(options->directory ? options->directory : "", name, NULL);
        if (!g_hash_table_contains(batch->written, path)) {
            g_hash_table_add(batch->written, path);
            return path;
        }
        g_free(path);
    }
}

static void note_failure(struct batch *batch, int status)
{
    batch->status = batch->status ? batch->status : status;
}

static void export_preset(struct batch *batch, const struct wpa_preset *preset,
                          const Profile *trace, const struct selection *selection)
{
    g_autoptr(GError) error = NULL;
    struct query query;
    g_autoptr(Table) table = wpa_preset_prepare(preset, trace, *selection, &query, &error);
    if (!table) {
        note_failure(batch, cli_fail(error));
        return;
    }
    query.limit = batch->options->limit;
    struct csv csv = {NULL, batch->options->delimiter, preset->header, preset->formats};
    const char *path = batch->options->output ? batch->options->output : choose_path(batch, preset);
    int status = (batch->options->output ? destination_write : destination_create)(
        path, trace->file.access, write_preset, &(struct preset_export){&csv, &query, table});
    note_failure(batch, status);
    if (status == EXIT_DONE && csv.rows == 0)
        cli_say("%s is empty: %s.", preset->table->name, wpa_preset_absence(preset, trace));
}

static void run_job(struct batch *batch, const struct export_job *job, Profile *trace)
{
    g_autoptr(GError) error = NULL;
    struct choice choice = batch->options->input.choice;
    struct selection selection;
    if (job->from && !choice.from) {
        choice.from = job->from;
        choice.until = job->until;
    }
    if (!choice_resolve(trace, &choice, &selection, &error)) {
        note_failure(batch, cli_fail(error));
        return;
    }
    redact_other_tasks(trace, selection);
    const WpaProfile *profile = g_hash_table_lookup(batch->profiles, job->profile);
    for (guint i = 0; i < profile->presets->len; i++)
        export_preset(batch, profile->presets->pdata[i], trace, &selection);
}

static const struct export_job *job_at(const GArray *jobs, guint index)
{
    return &g_array_index(jobs, struct export_job, index);
}

/* Each trace is loaded once, for all its jobs. */
static void run_jobs(struct batch *batch, const GArray *jobs)
{
    g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint first = 0; first < jobs->len; first++) {
        const char *path = job_at(jobs, first)->trace;
        if (!g_hash_table_add(done, (void *)path))
            continue;
        g_autoptr(GError) error = NULL;
        g_autoptr(Profile) trace =
            trace_input_load(path, &batch->options->input.choice.code, &error);
        if (trace)
            export_warn_if_doubtful(trace);
        else
            note_failure(batch, cli_fail(error));
        for (guint i = first; trace && i < jobs->len; i++)
            if (g_str_equal(job_at(jobs, i)->trace, path))
                run_job(batch, job_at(jobs, i), trace);
    }
}

static bool read_profiles(struct batch *batch, const GArray *jobs, size_t *tables, GError **error)
{
    for (guint i = 0; i < jobs->len; i++) {
        char *path = job_at(jobs, i)->profile;
        WpaProfile *profile = g_hash_table_lookup(batch->profiles, path);
        if (!profile) {
            if (!(profile = wpa_profile_read(path, batch->options->expand, error)))
                return false;
            g_hash_table_insert(batch->profiles, path, profile);
            note_failure(batch, profile->has_bad_filter ? EXIT_FAILED : EXIT_DONE);
            for (guint k = 0; k < profile->remarks->len; k++)
                cli_say("%s: %s", path, (const char *)profile->remarks->pdata[k]);
        }
        *tables += profile->presets->len;
    }
    return true;
}

int export_presets(ExportOptions *options)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) jobs = exporter_jobs_new();
    g_autoptr(GHashTable) profiles =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)wpa_profile_free);
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct batch batch = {options, profiles, written};
    size_t tables = 0;
    for (char **path = options->profiles; path && *path; path++)
        g_array_append_vals(
            jobs, &(struct export_job){g_strdup(options->input.path), g_strdup(*path)}, 1);
    if ((options->config && !exporter_config_read(options->config, jobs, &error)) ||
        !read_profiles(&batch, jobs, &tables, &error))
        return cli_fail(error);

    if (tables == 0) {
        cli_say("there is no table that we can export");
        return EXIT_FAILED;
    }
    if (options->output && tables > 1)
        return cli_usage_error(&command_export,
                               "-o takes one table, and there are %zu; give --output-dir", tables);
    if (options->directory && g_mkdir_with_parents(options->directory, 0777) < 0) {
        cli_say("cannot make the directory '%s': %s", options->directory, g_strerror(errno));
        return EXIT_FAILED;
    }
    run_jobs(&batch, jobs);
    return batch.status;
}
