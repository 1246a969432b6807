#include "include/truecycle/mark.h"
#include "profiler/cli/cli.h"

static int run(const struct command *command, char **argv)
{
    gboolean begins = false;
    gboolean ends = false;
    const GOptionEntry options[] = {
        {"begin", 0, 0, G_OPTION_ARG_NONE, &begins, "Start a span of this name", NULL},
        {"end", 0, 0, G_OPTION_ARG_NONE, &ends, "End it", NULL},
        {0},
    };
    g_auto(GStrv) words = cli_parse(command, &(struct cli_syntax){options}, argv);
    if (!words)
        return EXIT_USAGE;
    if (!words[0] || (begins && ends))
        return cli_usage_error(command, words[0] ? "give only one of --begin and --end"
                                                 : "give the mark a name");

    /* Outside a recording this does nothing, so that a script can keep its marks. */
    g_autofree char *text = g_strjoinv(" ", words);
    enum truecycle_mark_kind kind = ends ? TRUECYCLE_MARK_END : TRUECYCLE_MARK_INSTANT;
    truecycle_mark_send(begins ? TRUECYCLE_MARK_BEGIN : kind, text, false, &(int){0});
    return EXIT_DONE;
}

const struct command command_mark = {
    "mark",
    "TEXT",
    "From inside a recorded command, put a named instant or span in the trace.",
    "  truecycle mark configured\n"
    "  truecycle mark --begin link; make link; truecycle mark --end link\n",
    run,
};
