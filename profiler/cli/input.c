#include "profiler/cli/input.h"

#include "profiler/analysis/lookup.h"

void input_clear(Input *input)
{
    g_free(input->path);
    g_free(input->process);
    g_free(input->pid);
    g_free(input->tid);
    g_free(input->source);
    g_strfreev(input->symbol_paths);
}

bool input_parse(Input *input, const struct command *command, const GOptionEntry *options,
                 bool with_selection, char **argv)
{
    GOptionEntry common[] = {
        {"input", 'i', 0, G_OPTION_ARG_FILENAME, &input->path,
         "The trace, which may also stand alone (default: " DEFAULT_TRACE ")", "FILE"},
        {"process", 0, 0, G_OPTION_ARG_FILENAME, &input->process, "Only processes of this name",
         "NAME"},
        {"pid", 0, 0, G_OPTION_ARG_FILENAME, &input->pid, "Only this process", "N"},
        {"tid", 0, 0, G_OPTION_ARG_FILENAME, &input->tid, "Only this thread", "N"},
        {"source", 0, 0, G_OPTION_ARG_FILENAME, &input->source,
         "The samples of this event (default: timer)", "EVENT"},
        {"symbol-path", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &input->symbol_paths,
         "Name stripped code from the files in this directory", "DIR"},
        {0},
    };
    if (!with_selection)
        common[1] = (GOptionEntry){0};

    g_auto(GStrv) files = cli_parse(command, &(struct cli_syntax){options, common, false}, argv);
    guint64 pid = 0;
    guint64 tid = 0;
    if (!files || !cli_number(command, "--pid", input->pid, 0, G_MAXINT, &pid) ||
        !cli_number(command, "--tid", input->tid, 0, G_MAXINT, &tid))
        return false;
    if (g_strv_length(files) + (input->path != NULL) > 1) {
        cli_usage_error(command, "%s reads one trace, but got both '%s' and '%s'", command->name,
                        files[0], input->path ? input->path : files[1]);
        return false;
    }

    for (char **directory = input->symbol_paths; directory && *directory; directory++) {
        if (!g_file_test(*directory, G_FILE_TEST_IS_DIR)) {
            cli_usage_error(command, "--symbol-path takes a directory, which '%s' is not",
                            *directory);
            return false;
        }
    }

    if (!input->path)
        input->path = g_strdup(files[0] ? files[0] : DEFAULT_TRACE);
    input->selection =
        (struct selection){input->process, input->pid ? (int)pid : -1, input->tid ? (int)tid : -1};
    return true;
}

Profile *input_load(Input *input, GError **error)
{
    g_autoptr(Profile) profile = profile_load_named(input->path, input->symbol_paths, error);
    if (!profile || !lookup_source(profile, input->source, &input->selection.source, error))
        return NULL;
    return g_steal_pointer(&profile);
}
