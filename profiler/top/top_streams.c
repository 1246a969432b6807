#include "profiler/top/top_streams.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/top/top_screen.h"

enum {
    KEPT_BYTES = 256 * 1024
};

struct top_streams top_streams_open(void)
{
    struct top_streams streams = {fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0),
                                  fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), .log = tmpfile()};
    tcgetattr(streams.terminal, &streams.settings);
    return streams;
}

void top_streams_redirect(const struct top_streams *streams)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    int log = streams->log ? fileno(streams->log) : nothing;
    fcntl(log, F_SETFD, FD_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    if (isatty(STDERR_FILENO))
        dup2(log, STDERR_FILENO);
    close(nothing);
}

void top_streams_trim(struct top_streams *streams)
{
    struct stat status;
    if (!streams->log || fstat(fileno(streams->log), &status) < 0 ||
        status.st_size - streams->start <= KEPT_BYTES)
        return;
    streams->start = status.st_size - KEPT_BYTES;
    streams->is_cut = true;
    fallocate(fileno(streams->log), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, streams->start);
}

void top_streams_rescue(const struct top_streams *streams)
{
    tcsetattr(streams->terminal, TCSANOW, &streams->settings);
    top_screen_rescue(streams->terminal);
}

void top_streams_release(struct top_streams *streams)
{
    dup2(streams->errors, STDERR_FILENO);
    top_streams_trim(streams);
    if (streams->is_cut)
        dprintf(streams->terminal, "truecycle: only the end of the command's output was kept.\n");
    streams->is_cut = false;
    char chunk[BUFSIZ];
    ssize_t size;
    for (off_t end = streams->start + KEPT_BYTES;
         streams->log && streams->start < end &&
         (size = pread(fileno(streams->log), chunk, sizeof(chunk), streams->start)) > 0 &&
         write(streams->terminal, chunk, (size_t)size) > 0;)
        streams->start += size;
}
