#include "profiler/cli/trace_input.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/stat.h>

#include "profiler/analysis/load/load.h"
#include "profiler/cli/destination.h"
#include "profiler/perf_data/perf_file.h"
#include "profiler/record/file/trace_file.h"
#include "profiler/record/replay/replay.h"
#include "profiler/trace/window_join.h"

enum {
    CHUNK_BYTES = 1 << 16
};

typedef struct opened {
    const char *name; /* for messages */
    int fd;
    char path[32]; /* that leads to `fd` */
    struct etl_access access;
} Opened;

static void opened_clear(Opened *input)
{
    if (input->fd >= 0)
        close(input->fd);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Opened, opened_clear)

static void go_on_with(Opened *input, int fd)
{
    opened_clear(input);
    input->fd = fd;
    g_snprintf(input->path, sizeof(input->path), "/proc/self/fd/%d", fd);
}

static int open_scratch(GError **error)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("truecycle-XXXXXX", &path, error);
    if (fd >= 0)
        g_unlink(path);
    return fd;
}

bool trace_input_is_recording(const char *path)
{
    g_auto(Opened) input = {
        .fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1};
    return perf_file_has_magic(input.fd) || etl_file_is_trace(path);
}

static void wait_for_writer(int signal)
{
}

/* The first Ctrl-C is meant for the perf at the other end, which then finishes its stream. */
static bool copy_stream(Opened *input, GError **error)
{
    int copy = open_scratch(error);
    if (copy < 0)
        return false;
    fcntl(input->fd, F_SETFL, fcntl(input->fd, F_GETFL) & ~O_NONBLOCK);
    FILE *stream = fdopen(dup(input->fd), "r");
    go_on_with(input, copy);
    struct sigaction before;
    sigaction(SIGINT,
              &(struct sigaction){.sa_handler = wait_for_writer,
                                  .sa_flags = (int)(SA_RESETHAND | SA_RESTART)},
              &before);
    g_autofree char *chunk = g_malloc(CHUNK_BYTES);
    bool is_copied = stream;
    for (size_t size, count = 0; is_copied && (size = fread(chunk, 1, CHUNK_BYTES, stream)) > 0;) {
        errno = ENOSPC;
        is_copied = write(copy, chunk, size) == (ssize_t)size;
        if (count++ == 0 && !trace_input_is_recording(input->path)) /* it may never end */
            break;
    }
    is_copied = is_copied && !ferror(stream);
    if (!is_copied)
        g_set_error(error, TRACE_ERROR, TRACE_ERROR_IO, "cannot copy %s to %s: %s", input->name,
                    g_get_tmp_dir(), g_strerror(errno));
    else if (!(is_copied = lseek(copy, 0, SEEK_END) > 0))
        g_set_error(error, TRACE_ERROR, TRACE_ERROR_IO,
                    "%s is a pipe into which nothing was written", input->name);
    if (stream)
        fclose(stream);
    sigaction(SIGINT, &before, NULL);
    return is_copied;
}

static bool open_input(Opened *input, const char *path, GError **error)
{
    bool is_standard = g_str_equal(path, "-");
    input->name = is_standard ? "standard input" : path;
    go_on_with(input, is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    struct stat status;
    if (input->fd < 0 || fstat(input->fd, &status) < 0) {
        g_set_error(error, TRACE_ERROR, TRACE_ERROR_IO, "cannot open %s: %s", input->name,
                    g_strerror(errno));
        return false;
    }
    input->access = (struct etl_access){
        S_ISREG(status.st_mode) ? status.st_mode & ACCESSPERMS : 0600, status.st_gid};
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
        return copy_stream(input, error);
    g_autofree char *part = S_ISDIR(status.st_mode) ? g_build_filename(path, "data", NULL) : NULL;
    if (part && trace_input_is_recording(part))
        go_on_with(input, open(part, O_RDONLY | O_CLOEXEC));
    return true;
}

static bool replay(const Opened *input, struct replay_options options, GError **error)
{
    options.perf_fd = input->fd;
    bool is_done = replay_run(&options, error);
    if (!is_done)
        g_prefix_error(error, "%s ", input->name);
    return is_done;
}

static bool open_as_trace(Opened *input, const char *path, char *const *symbol_paths,
                          GError **error)
{
    if (!open_input(input, path, error))
        return false;
    if (!perf_file_has_magic(input->fd))
        return true;
    int trace = open_scratch(error);
    bool is_done =
        trace >= 0 &&
        replay(input, (struct replay_options){.trace_fd = trace, .symbol_paths = symbol_paths},
               error);
    go_on_with(input, trace);
    return is_done;
}

static void restore_name(const Opened *input, GError **error)
{
    if (!error || !*error)
        return;
    GString *message = g_string_new((*error)->message);
    g_string_replace(message, input->path, input->name, 1);
    g_free((*error)->message);
    (*error)->message = g_string_free(message, false);
}

Profile *trace_input_load(const char *path, const struct code_wishes *wishes, GError **error)
{
    g_auto(Opened) input = {.fd = -1};
    if (!open_as_trace(&input, path, wishes ? wishes->symbol_paths : NULL, error))
        return NULL;
    Profile *profile = load_profile(input.path, wishes, error);
    restore_name(&input, error);
    if (profile)
        profile->file.access = input.access;
    return profile;
}

Profile *trace_input_load_windows(char *const *paths, const struct code_wishes *wishes,
                                  GError **error)
{
    g_auto(Opened) joined = {.fd = -1};
    go_on_with(&joined, open_scratch(error));
    Profile *profile = joined.fd >= 0 && window_join(paths, joined.fd, error)
                           ? load_profile(joined.path, wishes, error)
                           : NULL;
    for (char *const *path = paths; profile && *path; path++) {
        struct stat status = {0};
        stat(*path, &status);
        struct etl_access own = {status.st_mode & ACCESSPERMS, status.st_gid};
        profile->file.access =
            path == paths ? own : destination_stricter(profile->file.access, own);
    }
    return profile;
}

EtlReader *trace_input_read(const char *path, GError **error)
{
    g_auto(Opened) input = {.fd = -1};
    if (!open_as_trace(&input, path, NULL, error))
        return NULL;
    EtlReader *reader = etl_reader_open(input.path, error);
    restore_name(&input, error);
    return reader;
}

bool trace_input_convert(const char *path, char *const *symbol_paths, const char *output,
                         GError **error)
{
    g_auto(Opened) input = {.fd = -1};
    if (!open_input(&input, path, error))
        return false;
    if (!perf_file_has_magic(input.fd)) {
        g_set_error(error, TRACE_ERROR, TRACE_ERROR_FORMAT,
                    "%s is no perf.data file, and only such a file can be converted to a trace",
                    input.name);
        return false;
    }
    g_autoptr(TraceFile) file = trace_file_create(output, error);
    return file &&
           replay(&input,
                  (struct replay_options){.trace_fd = trace_file_fd(file),
                                          .symbol_paths = symbol_paths,
                                          .compress = true},
                  error) &&
           trace_file_publish(file, error) && trace_file_finish(file, error);
}
