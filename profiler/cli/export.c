#include <unistd.h>

#include "profiler/analysis/findings/findings.h"
#include "profiler/cli/destination.h"
#include "profiler/cli/export_options.h"
#include "profiler/output/export/firefox.h"
#include "profiler/output/export/folded.h"
#include "profiler/output/export/gzip.h"
#include "profiler/output/export/pprof.h"
#include "profiler/output/export/speedscope.h"
#include "profiler/output/export/sqlite.h"
#include "profiler/output/page/page.h"
#include "profiler/output/text/text_summary.h"

#define FLAME_GRAPH_HINT                                                                           \
    ". For a flame graph, take --format html, or --format folded and flamegraph.pl"

static void export_options_clear(ExportOptions *options)
{
    char *texts[] = {options->format,  options->output,    options->delimiter, options->table,
                     options->columns, options->group_by,  options->sort,      options->limit_text,
                     options->config,  options->directory, options->prefix};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(options->profiles);
    input_clear(&options->input);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExportOptions, export_options_clear)

void export_warn_if_doubtful(const Profile *profile)
{
    g_autoptr(Assessment) assessment = findings_assess(profile, NULL);
    if (assessment->verdict == VERDICT_GOOD)
        return;
    struct terminal terminal = terminal_of(stderr);
    cli_say("the trace's verdict is %s.", assessment_verdict_name(assessment->verdict));
    text_summary_findings(&terminal, assessment, VERDICT_DEGRADED);
}

/* A format that holds the whole selection, and is no table. */
typedef GBytes *document_maker(const Profile *profile, const ExportOptions *options,
                               GError **error);

static GBytes *make_folded(const Profile *profile, const ExportOptions *options, GError **error)
{
    g_autoptr(Table) stacks = view_stacks(profile, &options->input.selection, error);
    const struct source *source = profile_source(profile, options->input.selection.source);
    return stacks ? folded_build(profile, stacks, source) : NULL;
}

static GBytes *make_pprof(const Profile *profile, const ExportOptions *options, GError **error)
{
    g_auto(StackTotals) totals = {0};
    g_autoptr(Assessment) assessment = findings_assess(profile, NULL);
    return stack_totals_sum(&totals, profile, options->input.selection, error)
               ? pprof_build(profile, assessment, &totals, &options->input.selection)
               : NULL;
}

static GBytes *make_sqlite(const Profile *profile, const ExportOptions *options, GError **error)
{
    g_autoptr(Assessment) assessment = findings_assess(profile, NULL);
    struct selection selection = options->input.selection;
    selection.source = options->input.source ? selection.source : ALL_SAMPLED_SOURCES;
    return sqlite_build(profile, assessment, &selection, error);
}

static GBytes *make_firefox(const Profile *profile, const ExportOptions *options, GError **error)
{
    g_autoptr(Assessment) assessment = findings_assess(profile, NULL);
    return firefox_build(profile, assessment, &options->input.selection, error);
}

static GBytes *make_speedscope(const Profile *profile, const ExportOptions *options, GError **error)
{
    return speedscope_build(profile, &options->input.selection, error);
}

static GBytes *make_page(const Profile *profile, const ExportOptions *options, GError **error)
{
    return page_of_trace(profile, &options->input.selection, options->with_source, error);
}

static const struct format {
    const char *name;
    const char *endings[5];
    document_maker *make; /* NULL for a table, and for a trace */
    bool is_for_terminals, needs_stacks, is_trace;
} formats[] = {
    {"csv", {".csv", ".tsv"}, NULL, true},
    {"firefox", {".firefox.json", ".firefox.json.gz"}, make_firefox, false, true},
    {"speedscope", {".speedscope.json", ".speedscope.json.gz"}, make_speedscope, false, true},
    {"json", {".json"}, NULL, true},
    {"folded", {".folded", ".collapsed"}, make_folded, true, true},
    {"pprof", {".pprof", ".pb.gz", ".pprof.gz", ".prof"}, make_pprof, false, true},
    {"sqlite", {".sqlite", ".sqlite3", ".db"}, make_sqlite},
    {"html", {".html", ".htm"}, make_page},
    {"etl", {".etl"}, .is_trace = true},
};

static const struct format *choose_format(const ExportOptions *options)
{
    g_autofree char *output = g_ascii_strdown(options->output ? options->output : "", -1);
    g_autoptr(GString) known = g_string_new(NULL);
    for (const struct format *format = formats; format < formats + G_N_ELEMENTS(formats);
         format++) {
        if (options->format && g_ascii_strcasecmp(options->format, format->name) == 0)
            return format;
        for (const char *const *ending = format->endings; !options->format && *ending; ending++)
            if (g_str_has_suffix(output, *ending))
                return format;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", format->name);
    }
    if (options->format)
        cli_usage_error(&command_export, "there is no format '%s'; choose from %s%s",
                        options->format, known->str,
                        g_str_equal(options->format, "svg") ? FLAME_GRAPH_HINT : "");
    else if (g_regex_match_simple("[^/.]\\.[^/.]+$", output, 0, 0))
        cli_usage_error(
            &command_export,
            "the ending of '%s' names no format of ours; give --format, and choose from %s%s",
            options->output, known->str, g_str_has_suffix(output, ".svg") ? FLAME_GRAPH_HINT : "");
    else
        return formats;
    return NULL;
}

static bool settle_delimiter(ExportOptions *options)
{
    const char *given = options->delimiter ? options->delimiter : ",";
    g_autofree char *output = g_ascii_strdown(options->output ? options->output : "", -1);
    bool is_tab = g_str_equal(given, "\\t") || g_str_equal(given, "tab") ||
                  (!options->delimiter && g_str_has_suffix(output, ".tsv"));
    char *delimiter = g_strdup(is_tab ? "\t" : given);
    g_free(options->delimiter);
    options->delimiter = delimiter;
    if (g_utf8_validate(delimiter, -1, NULL) && g_utf8_strlen(delimiter, -1) == 1 &&
        !strchr("\"'\r\n", *delimiter))
        return true;
    cli_usage_error(
        &command_export,
        "--delimiter takes one character that is no quote or line break, or `tab`, not '%s'",
        delimiter);
    return false;
}

/* An option that would be ignored is refused. */
static const char *find_output_conflict(const ExportOptions *options, const struct format *format)
{
    bool is_to_stdout = !options->output || g_str_equal(options->output, "-");
    if (options->output && (options->directory || options->prefix))
        return "-o names the file by itself, without --output-dir or --prefix";
    if (format->is_trace && is_to_stdout)
        return "a trace goes to a file; give -o FILE";
    if (!format->is_for_terminals && is_to_stdout && isatty(STDOUT_FILENO))
        return "this format is not for a terminal; give -o FILE";
    return NULL;
}

static const char *find_conflict(const ExportOptions *options, const struct format *format)
{
    bool has_query = options->table || options->columns || options->group_by || options->sort ||
                     options->list_columns;
    bool has_presets = options->profiles || options->config;
    if (has_presets &&
        (has_query || format != formats || options->input.filter || options->input.source))
        return "a profile has its own tables, columns and filter, and gives CSV";
    if ((has_presets || format->is_trace) && g_strv_length(options->input.files) > 1)
        return "this kind of export takes one file, and not several windows";
    if (options->config && !options->profiles && options->input.is_named)
        return "a configuration names its own traces";
    if (!has_presets && (options->directory || options->prefix || options->expand))
        return "--output-dir, --prefix and --expand go with --profile or --config";
    if (format->is_trace && input_has_choice(&options->input))
        return "a perf.data file is converted whole; select when you read the trace";
    if ((format->make || format->is_trace) && (has_query || options->limit_text))
        return "--table, --columns, --group-by, --sort and --limit are for csv and json";
    if (options->with_source && format->make != make_page)
        return "--with-source is for html";
    if (options->delimiter && format != formats)
        return "--delimiter is for csv";
    return find_output_conflict(options, format);
}

/* Rows of time without samples may remain. */
static bool has_no_samples(const Profile *profile, const Input *input)
{
    g_autoptr(Table) stacks = view_stacks(profile, &input->selection, NULL);
    for (size_t row = 0; stacks && row < stacks->row_count; row++)
        if (table_value_number(
                table_cell(stacks, row, (size_t)table_find_column(stacks, "count"))) > 0)
            return false;
    return true;
}

static int export_document(ExportOptions *options, const struct format *format)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = input_load_only_selection(&options->input, &error);
    if (profile && profile->recording.counting_only && format->needs_stacks) {
        cli_say("%s holds counts from `stat`, and no stacks", options->input.path);
        return EXIT_FAILED;
    }
    g_autoptr(GBytes) document = profile ? format->make(profile, options, &error) : NULL;
    if (!document)
        return cli_fail(error);
    export_warn_if_doubtful(profile);
    if (format->needs_stacks && has_no_samples(profile, &options->input))
        cli_say("no sample matches the selection.");
    g_autofree char *output = g_ascii_strdown(options->output ? options->output : "", -1);
    g_autoptr(GBytes) packed =
        g_str_has_suffix(output, ".gz") &&
                (format->make == make_firefox || format->make == make_speedscope)
            ? gzipped(g_bytes_get_data(document, NULL), g_bytes_get_size(document))
            : NULL;
    return destination_write(options->output, profile->file.access, destination_put_bytes,
                             packed ? packed : document);
}

static int export_trace(const ExportOptions *options)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile =
        trace_input_convert(options->input.path, options->input.symbol_paths, options->output,
                            &error)
            ? trace_input_load(options->output, NULL, &error)
            : NULL;
    if (!profile)
        return cli_fail(error);
    export_warn_if_doubtful(profile);
    cli_say("wrote %s", options->output);
    return EXIT_DONE;
}

/* These would read as -o utputfolder and the like. */
static bool refuse_wpaexporter_options(char **argv)
{
    static const char *const ours[][2] = {{"-outputfolder", "--output-dir"},
                                          {"-profile", "--profile"},
                                          {"-prefix", "--prefix"},
                                          {"-range", "--range"},
                                          {"-marks", "--range"},
                                          {"-delimiter", "--delimiter"},
                                          {"-exporterconfig", "--config"}};
    for (; *argv; argv++)
        for (size_t i = 0; i < G_N_ELEMENTS(ours); i++)
            if (g_ascii_strcasecmp(*argv, ours[i][0]) == 0)
                return cli_usage_error(&command_export, "wpaexporter's %s is %s here", ours[i][0],
                                       ours[i][1]);
    return false;
}

static int run(const struct command *command, char **argv)
{
    g_auto(ExportOptions) options = {0};
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &options.format,
         "csv, json, folded, pprof, firefox, speedscope, sqlite, html or etl (default: by OUT's "
         "ending; csv without one)",
         "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output,
         "Write to this file (default: standard output)", "OUT"},
        {"table", 0, 0, G_OPTION_ARG_FILENAME, &options.table,
         "samples (default), switches, processes, threads, images, faults, marks or counters",
         "TABLE"},
        {"list-columns", 0, 0, G_OPTION_ARG_NONE, &options.list_columns,
         "Describe the table's columns", NULL},
        {"columns", 0, 0, G_OPTION_ARG_FILENAME, &options.columns,
         "These columns, each plain or with :sum, :min, :max, :avg, :count or :unique", "A,B:sum"},
        {"group-by", 0, 0, G_OPTION_ARG_FILENAME, &options.group_by,
         "A row for each combination of these", "A,B"},
        {"sort", 0, 0, G_OPTION_ARG_FILENAME, &options.sort,
         "Amounts fall and the rest rises, unless :asc or :desc follows", "A,B"},
        {"limit", 0, 0, G_OPTION_ARG_FILENAME, &options.limit_text, "At most this many rows", "N"},
        {"delimiter", 0, 0, G_OPTION_ARG_FILENAME, &options.delimiter,
         "Between the fields of CSV (default: a comma)", "C"},
        {"with-source", 0, 0, G_OPTION_ARG_NONE, &options.with_source,
         "Include the hot lines of the source files in HTML", NULL},
        {"profile", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.profiles,
         "The tables of this WPA profile, as wpaexporter writes them; repeatable", "X.wpaProfile"},
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &options.config,
         "The traces, profiles and ranges of this exporter configuration", "X.json"},
        {"output-dir", 0, 0, G_OPTION_ARG_FILENAME, &options.directory, "Where their files go",
         "DIR"},
        {"prefix", 0, 0, G_OPTION_ARG_FILENAME, &options.prefix, "In front of their names", "S"},
        {"expand", 0, 0, G_OPTION_ARG_NONE, &options.expand,
         "Group them by all their keys, and not only the first", NULL},
        {0},
    };
    if (refuse_wpaexporter_options(argv) ||
        !input_parse(&options.input, command, entries, INPUT_SELECTION, argv) ||
        !cli_number(command, "--limit", options.limit_text, 0, G_MAXINT, &options.limit))
        return EXIT_USAGE;
    const struct format *format = choose_format(&options);
    if (!format)
        return EXIT_USAGE;
    if (options.output && trace_input_is_recording(options.output) &&
        (!format->is_trace || etl_file_is_trace(options.input.path)))
        return cli_usage_error(command, "that output is a trace itself; choose another name");
    const char *conflict = find_conflict(&options, format);
    if (conflict)
        return cli_usage_error(command, "%s", conflict);
    if (!settle_delimiter(&options))
        return EXIT_USAGE;
    if (options.profiles || options.config)
        return export_presets(&options);
    if (format->is_trace)
        return export_trace(&options);
    return format->make ? export_document(&options, format)
                        : export_table(&options, format != formats);
}

const struct command command_export = {
    "export",
    "[FILE...]",
    "Write any table of a trace, or its stacks, for other tools.",
    "  truecycle export --group-by process,function --limit 20\n"
    "  truecycle export --table switches --filter '[wait_time_s]:>10ms' --format json\n"
    "  truecycle export --format folded | flamegraph.pl > flame.svg\n"
    "  truecycle export build.etl --process cc1plus -o cc1plus.pb.gz\n"
    "  truecycle export perf.data -o trace.etl\n"
    "  truecycle export -o run.firefox.json.gz\n"
    "  truecycle export windows.etl --profile cpu.wpaProfile --output-dir tables\n",
    run,
};
