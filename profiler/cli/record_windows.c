#include "profiler/cli/record_windows.h"

#include <sys/wait.h>

#include "base/time_units.h"
#include "profiler/cli/event_options.h"
#include "profiler/cli/record_progress.h"
#include "profiler/push/push_bookmark.h"
#include "profiler/push/push_sender.h"
#include "profiler/record/windows/helper_process.h"
#include "profiler/record/windows/window_scribe.h"

#define SHORTEST_WINDOW_NS (50 * MS)

void record_windows_clear(RecordWindows *windows)
{
    g_clear_pointer(&windows->push, push_settings_free);
}

static const char *find_conflict(const RecordOptions *given)
{
    if (!given->every && (given->retain || given->push))
        return "--retain and --push go with --every, as in --every 1m";
    if (!given->push && (given->labels || given->push_command_lines))
        return "--label and --push-command-lines go with --push";
    if (given->every && (given->keep || given->max_size))
        return "--every does not go with --keep or --max-size; --retain limits what is kept";
    if (given->every && given->output &&
        (!*given->output || g_str_equal(given->output, "-") ||
         g_file_test(given->output, G_FILE_TEST_IS_DIR) || g_str_has_suffix(given->output, "/") ||
         g_str_has_prefix(given->output, "/dev/null")))
        return "with --every, -o takes a name such as DIRECTORY/host.etl, and the windows are "
               "numbered after it";
    return NULL;
}

bool record_windows_parse(RecordWindows *windows, const struct command *command,
                          const RecordOptions *given)
{
    g_autoptr(GError) error = NULL;
    const char *conflict = find_conflict(given);
    if (!conflict && given->push &&
        !(windows->push = push_settings_new(given->push, given->labels, &error)))
        conflict = error->message;
    if (conflict)
        cli_usage_error(command, "%s", conflict);
    return !conflict &&
           cli_time(command, "--every", given->every, SHORTEST_WINDOW_NS, &windows->every_ns) &&
           cli_number(command, "--retain", given->retain, 1, G_MAXINT, &windows->retain);
}

static void tell_sender(void *sender, uint64_t number)
{
    push_sender_tell(((const struct helper_process *)sender)->socket, number);
}

static int record(struct recording_options *options, const RecordOptions *given,
                  struct helper_process *scribe, struct helper_process *sender, uint64_t every_ns)
{
    struct part_pace pace = {SECOND, every_ns, options->target.duration_ns};
    g_autoptr(PartFeed) feed = part_feed_new(scribe->socket, pace);
    options->feed = feed;
    struct record_progress progress = {
        .quiet = given->quiet, .plan = options->plan, .has_windows = true};
    struct recording_observer observer = record_progress_observer(&progress);
    struct recording_result result;
    g_autoptr(GError) error = NULL;
    bool recorded = recording_run(options, &observer, &result, &error);
    int status = helper_process_wait(scribe);
    if (WIFSIGNALED(status))
        cli_say("the process that writes the windows was killed, which ended the recording.");
    if (helper_process_wait_unless_stopped(sender) != 0)
        cli_say("the process that sends the windows was killed. The next start sends the rest.");
    if (!recorded)
        return event_options_fail(error);
    return status == 0 ? event_options_exit_like(&result.exit) : EXIT_OUR_FAILURE;
}

int record_windows_run(const RecordWindows *windows, const RecordOptions *given,
                       struct recording_options options)
{
    g_autoptr(GError) error = NULL;
    uint64_t sent = 0;
    bool has_bookmark = push_bookmark_read(options.path, &sent);
    g_autoptr(WindowFiles) files = window_files_new(options.path, (unsigned)windows->retain, sent);
    uint64_t written = window_files_next_number(files) - 1;
    struct helper_process sender = {0};
    struct helper_process scribe = {0};
    struct window_scribe_options writing = {files,
                                            window_files_create(files, &error),
                                            windows->every_ns,
                                            options.compress,
                                            windows->push ? tell_sender : NULL,
                                            cli_say,
                                            &sender,
                                            given->quiet};
    struct push_sender_options sending = {windows->push,
                                          options.path,
                                          has_bookmark ? sent : written,
                                          written,
                                          given->push_command_lines,
                                          given->quiet,
                                          cli_say};
    if (writing.first && windows->push)
        push_bookmark_write(options.path, sending.sent);
    bool is_ready =
        writing.first &&
        (!windows->push || (helper_process_start(&sender, "truecycle-push", push_sender_run,
                                                 &sending, false, &error) &&
                            push_sender_is_ready(sender.socket))) &&
        helper_process_start(&scribe, "truecycle-write", window_scribe_run, &writing, false,
                             &error);
    if (is_ready) {
        trace_file_disown(writing.first);
        return record(&options, given, &scribe, &sender, windows->every_ns);
    }
    g_clear_pointer(&writing.first, trace_file_free);
    helper_process_wait(&sender);
    return error ? event_options_fail(error) : EXIT_OUR_FAILURE;
}
