#include "profiler/record/snapshot.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "profiler/record/record_error.h"
#include "profiler/record/windows/window_files.h"

static char *next_path(struct snapshot *snapshot, const char *path)
{
    for (;;) {
        g_autofree char *numbered = window_files_path(path, ++snapshot->number);
        if (!g_file_test(numbered, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&numbered);
    }
}

bool snapshot_start(struct snapshot *snapshot, TraceKeeper *keeper, const char *path,
                    GError **error)
{
    g_autofree char *numbered = next_path(snapshot, path);
    g_autoptr(TraceFile) file = trace_file_create(numbered, error);
    if (!file)
        return false;
    pid_t pid = fork();
    if (pid == 0)
        _exit(trace_keeper_write_flight(keeper, trace_file_fd(file), NULL) ? 0 : MAX(errno, 1));
    if (pid < 0) {
        g_set_error(error, RECORD_ERROR, RECORD_ERROR_FAILED,
                    "cannot start a process to write '%s': %s", numbered, g_strerror(errno));
        return false;
    }
    snapshot->writer = pid;
    snapshot->file = g_steal_pointer(&file);
    return true;
}

char *snapshot_collect(struct snapshot *snapshot, bool wait)
{
    int status;
    if (!snapshot->writer || waitpid(snapshot->writer, &status, wait ? 0 : WNOHANG) <= 0)
        return NULL;
    snapshot->writer = 0;
    g_autoptr(TraceFile) file = g_steal_pointer(&snapshot->file);
    g_autoptr(GError) error = NULL;
    if (status != 0)
        return g_strdup_printf("cannot write snapshot %u: %s", snapshot->number,
                               WIFEXITED(status) ? g_strerror(WEXITSTATUS(status))
                                                 : g_strsignal(WTERMSIG(status)));
    return trace_file_publish(file, &error) ? g_strconcat("wrote ", trace_file_path(file), NULL)
                                            : g_strdup(error->message);
}
