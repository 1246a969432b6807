#include "profiler/cli/destination.h"
#include "profiler/cli/input.h"
#include "profiler/output/page/page.h"

static char *page_beside(const Input *input)
{
    const char *trace = g_str_equal(input->path, "-") ? DEFAULT_TRACE : input->path;
    int stem = (int)strlen(trace) - (g_str_has_suffix(trace, ".etl") ? 4 : 0);
    guint count = input->files ? g_strv_length(input->files) : 0;
    return count > 1 ? g_strdup_printf("%.*s-and-%u-more.html", stem, trace, count - 1)
                     : g_strdup_printf("%.*s.html", stem, trace);
}

static bool has_text(const char *variable)
{
    return g_getenv(variable) && *g_getenv(variable);
}

/* The browser is not waited for. */
static bool open_on_desktop(char *path)
{
    return (has_text("DISPLAY") || has_text("WAYLAND_DISPLAY")) &&
           g_spawn_async(NULL, (char *[]){"xdg-open", path, NULL}, NULL,
                         G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL |
                             G_SPAWN_STDERR_TO_DEV_NULL,
                         NULL, NULL, NULL, NULL);
}

static int run(const struct command *command, char **argv)
{
    g_autofree char *output = NULL;
    gboolean with_source = false;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "The page to write (default: FILE, ending in .html)", "OUT"},
        {"with-source", 0, 0, G_OPTION_ARG_NONE, &with_source,
         "Include the hot lines of the source files", NULL},
        {0},
    };
    g_auto(Input) input = {0};
    if (!input_parse(&input, command, options, INPUT_SELECTION, argv))
        return EXIT_USAGE;
    bool is_named = output;
    output = is_named ? output : page_beside(&input);
    if (g_str_equal(output, "-") || trace_input_is_recording(output))
        return cli_usage_error(
            command, "-o takes the name of a page to write, which '%s' cannot be", output);

    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = input_load_only_selection(&input, &error);
    g_autoptr(GBytes) page =
        profile ? page_of_trace(profile, &input.selection, with_source, &error) : NULL;
    int status = page ? (is_named ? destination_write : destination_create)(
                            output, profile->file.access, destination_put_bytes, page)
                      : cli_fail(error);
    g_autofree char *path = g_canonicalize_filename(output, NULL);
    if (status == EXIT_DONE && !open_on_desktop(path))
        puts(path);
    return cli_finish(status);
}

const struct command command_view = {
    "view",
    "[FILE...]",
    "Write the trace as one HTML page, and open it or print its path.",
    "  truecycle view\n"
    "  truecycle view build.etl --range 10s 20s -o slow-part.html\n",
    run,
};
