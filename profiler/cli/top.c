#include <unistd.h>

#include "base/time_units.h"
#include "profiler/cli/event_options.h"
#include "profiler/cli/record_plan.h"
#include "profiler/record/recording.h"
#include "profiler/record/windows/helper_process.h"
#include "profiler/top/top_screen.h"
#include "profiler/top/top_session.h"
#include "profiler/top/top_streams.h"

#define SAVED_NS (60 * SECOND)
#define SHORTEST_INTERVAL_NS (100 * MS)

struct watch {
    PartFeed *feed;
    bool holds_streams;
    struct top_streams streams;
};

static void note(void *context, const char *text)
{
    struct watch *watch = context;
    if (watch->holds_streams && part_feed_is_closed(watch->feed))
        top_streams_release(&watch->streams);
    cli_say("%s", text);
}

static void trim_output(void *watch, const struct recording_progress *progress, bool command_ended)
{
    top_streams_trim(&((struct watch *)watch)->streams);
}

static int watch(struct recording_options options, struct top_session_options *session,
                 uint64_t interval_ns)
{
    g_autoptr(GError) error = NULL;
    struct helper_process table = {0};
    struct watch watch = {.holds_streams = session->is_interactive};
    if (watch.holds_streams)
        watch.streams = top_streams_open();
    if (!helper_process_start(&table, "truecycle-top", top_session_run, session, true, &error))
        return event_options_fail(error);
    if (watch.holds_streams)
        top_streams_redirect(&watch.streams);

    g_autoptr(PartFeed) feed =
        part_feed_new(table.socket, (struct part_pace){interval_ns, .saved_ns = SAVED_NS});
    options.feed = watch.feed = feed;
    options.ends_command = options.target.launch.output_to_stderr = true;
    struct recording_result result;
    bool recorded = recording_run(&options, &(struct recording_observer){note, trim_output, &watch},
                                  &result, &error);
    int status = helper_process_wait(&table);
    if (watch.holds_streams && status != 0)
        top_streams_rescue(&watch.streams);
    if (watch.holds_streams)
        top_streams_release(&watch.streams);
    if (status != 0)
        cli_say("the process that shows the table was killed.");
    if (!recorded || status != 0)
        return recorded ? EXIT_OUR_FAILURE : event_options_fail(error);
    return result.has_ended_command ? EXIT_DONE : event_options_exit_like(&result.exit);
}

static int run(const struct command *command, char **argv)
{
    g_auto(RecordOptions) given = {0};
    g_autofree char *interval = NULL;
    g_autofree char *limit_text = NULL;
    const GOptionEntry entries[] = {
        {"last", 0, 0, G_OPTION_ARG_FILENAME, &given.keep, "Show this last stretch (default: 5s)",
         "T"},
        {"interval", 0, 0, G_OPTION_ARG_FILENAME, &interval, "Between two tables (default: 1s)",
         "T"},
        {"limit", 0, 0, G_OPTION_ARG_FILENAME, &limit_text,
         "The rows of a table in a pipe (default: 20; 0 for all)", "N"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &given.output,
         "Saved traces are numbered after this name (default: top.etl)", "FILE"},
        {"freq", 'F', 0, G_OPTION_ARG_FILENAME, &given.rate,
         "Timer samples a second of CPU time, as for record", "HZ"},
        {"event", 'e', 0, G_OPTION_ARG_FILENAME_ARRAY, &given.events, EVENTS_HELP, "EVENT,..."},
        {"backend", 0, 0, G_OPTION_ARG_FILENAME, &given.backend, RECORDING_BACKEND_HELP, "NAME"},
        {0},
    };
    struct top_session_options session = {5 * SECOND, SAVED_NS, .say = cli_say};
    uint64_t interval_ns = SECOND;
    guint64 limit = 20;
    if (!target_arguments_parse(&given.target, command, entries, argv) ||
        !cli_time(command, "--last", given.keep, SHORTEST_INTERVAL_NS, &session.shown_ns) ||
        !cli_time(command, "--interval", interval, SHORTEST_INTERVAL_NS, &interval_ns) ||
        !cli_number(command, "--limit", limit_text, 0, G_MAXINT, &limit))
        return EXIT_USAGE;
    session.path = given.output ? given.output : "top.etl";
    session.limit = limit;
    session.is_interactive =
        isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && top_screen_is_possible();

    g_auto(RecordPlan) plan = {0};
    int status = record_plan_prepare(&plan, command, &given);
    if (status == 0)
        status = record_plan_make(&plan, &given);
    if (status == 0)
        status = watch((struct recording_options){given.target.options, plan.plan, session.path},
                       &session, interval_ns);
    return target_arguments_status(&given.target, status);
}

const struct command command_top = {
    "top",
    TARGET_SYNOPSIS,
    "Show a live table of what has used the CPU in the last seconds.",
    "  truecycle top -p \"$(pidof postgres)\"\n"
    "  truecycle top -- ./server --port 8080\n"
    "  sudo truecycle top -a --last 10s\n"
    "  truecycle top -p 4711 --duration 10s --limit 5 >tables.txt\n",
    run,
};
