#include "profiler/cli/input.h"

#include "profiler/analysis/findings/assessment.h"
#include "profiler/analysis/views/choice.h"
#include "profiler/analysis/views/redact.h"
#include "profiler/trace/window_join.h"

void input_clear(Input *input)
{
    g_free(input->path);
    g_free(input->process);
    g_free(input->pid);
    g_free(input->tid);
    g_free(input->source);
    g_free(input->filter_text);
    g_clear_pointer(&input->filter, filter_free);
    g_strfreev(input->symbol_paths);
    g_strfreev(input->range);
    g_strfreev(input->files);
}

static bool has_window(char *const *paths)
{
    while (*paths && !window_read_series(*paths, &(struct meta_series){0}))
        paths++;
    return *paths;
}

static bool has_one_trace(const Input *input, const struct command *command, enum input_form form)
{
    GStrv files = input->files;
    bool takes_windows = form != INPUT_ONE_FILE;
    if (!files[0] || (!input->path && (!files[1] || (takes_windows && has_window(files)))))
        return true;
    cli_usage_error(command, "%s reads one trace%s, but got both '%s' and '%s'", command->name,
                    takes_windows ? ", or windows of `record --every`" : "", files[0],
                    input->path ? input->path : files[1]);
    return false;
}

bool input_parse(Input *input, const struct command *command, const GOptionEntry *options,
                 enum input_form form, char **argv)
{
    GOptionEntry common[] = {
        {"input", 'i', 0, G_OPTION_ARG_FILENAME, &input->path,
         "The trace or perf.data, or - for standard input; may stand alone (default: " DEFAULT_TRACE
         ")",
         "FILE"},
        {"range", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &input->range,
         "Only this stretch; each end is a time such as 1.5s, a mark, start or end", "START END"},
        {"process", 0, 0, G_OPTION_ARG_FILENAME, &input->process, "Only processes of this name",
         "NAME"},
        {"pid", 0, 0, G_OPTION_ARG_FILENAME, &input->pid, "Only this process", "N"},
        {"tid", 0, 0, G_OPTION_ARG_FILENAME, &input->tid, "Only this thread", "N"},
        {"filter", 0, 0, G_OPTION_ARG_FILENAME, &input->filter_text,
         "Only rows that match, as in '[module]:~=\"libc\" AND [tid]:<>7'", "QUERY"},
        {"source", 0, 0, G_OPTION_ARG_FILENAME, &input->source,
         "timer (default), an event that was sampled, wait, wall or faults", "SOURCE"},
        {"symbol-path", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &input->symbol_paths,
         "Name stripped code from the files in this directory", "DIR"},
        {"no-inline", 0, 0, G_OPTION_ARG_NONE, &input->no_inline,
         "Count an inlined call for the function that it was inlined into", NULL},
        {"show-interpreter", 0, 0, G_OPTION_ARG_NONE, &input->shows_interpreter,
         "Keep the interpreter's own frames between a script's functions", NULL},
        {0},
    };
    if (form == INPUT_ONE_FILE || form == INPUT_WHOLE_TRACE)
        common[1] = (GOptionEntry){0};

    GStrv files = input->files = cli_parse(
        command, &(struct cli_syntax){options, common + (form == INPUT_SELECTION_OF_MANY)}, argv);
    guint64 pid = 0;
    guint64 tid = 0;
    if (!files || !cli_number(command, "--pid", input->pid, 0, G_MAXINT, &pid) ||
        !cli_number(command, "--tid", input->tid, 0, G_MAXINT, &tid))
        return false;
    if (input->range && g_strv_length(input->range) != 2) {
        cli_usage_error(command,
                        "give --range once, with a start and an end, as in --range 1s 2.5s");
        return false;
    }
    if (form != INPUT_SELECTION_OF_MANY && !has_one_trace(input, command, form))
        return false;

    for (char **directory = input->symbol_paths; directory && *directory; directory++) {
        if (!g_file_test(*directory, G_FILE_TEST_IS_DIR)) {
            cli_usage_error(command, "--symbol-path takes a directory, which '%s' is not",
                            *directory);
            return false;
        }
    }

    g_autoptr(GError) error = NULL;
    if (input->filter_text && !(input->filter = filter_parse(input->filter_text, &error))) {
        cli_fail(error);
        return false;
    }
    input->is_named = input->path || files[0];
    if (!input->path && form != INPUT_SELECTION_OF_MANY)
        input->path = g_strdup(files[0] ? files[0] : DEFAULT_TRACE);
    input->choice =
        (struct choice){{input->process, input->pid ? (int)pid : -1, input->tid ? (int)tid : -1,
                         .filter = input->filter},
                        input->source,
                        input->range ? input->range[0] : NULL,
                        input->range ? input->range[1] : NULL,
                        {input->symbol_paths, input->shows_interpreter, input->no_inline}};
    return true;
}

bool input_has_choice(const Input *input)
{
    return input->process || input->pid || input->tid || input->source || input->filter ||
           input->range || input->no_inline || input->shows_interpreter;
}

Profile *input_load(Input *input, GError **error)
{
    g_autoptr(Profile) profile =
        g_strv_length(input->files) > 1
            ? trace_input_load_windows(input->files, &input->choice.code, error)
            : trace_input_load(input->path, &input->choice.code, error);
    if (!profile || !choice_resolve(profile, &input->choice, &input->selection, error))
        return NULL;
    return g_steal_pointer(&profile);
}

Profile *input_load_only_selection(Input *input, GError **error)
{
    g_autoptr(Profile) profile = input_load(input, error);
    return profile && redact_others(profile, &input->selection, error) ? g_steal_pointer(&profile)
                                                                       : NULL;
}

GStrv input_allowed_codes(const struct command *command, GStrv lists)
{
    g_auto(GStrv) codes = cli_split_lists(lists);
    for (char **code = codes; *code; code++) {
        if (!g_strv_contains(assessment_codes, *code)) {
            g_autofree char *known = g_strjoinv(", ", (char **)assessment_codes);
            cli_usage_error(command, "no finding has the code '%s'; the codes are %s", *code,
                            known);
            return NULL;
        }
    }
    return g_steal_pointer(&codes);
}
