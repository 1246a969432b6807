#include "profiler/record/target/repeated_input.h"

#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <unistd.h>

static int bytes_waiting(int fd)
{
    int count;
    return ioctl(fd, FIONREAD, &count) == 0 ? count : 0;
}

struct repeated_input repeated_input_open(void)
{
    struct repeated_input input = {lseek(STDIN_FILENO, 0, SEEK_CUR), -1};
    if (input.start >= 0)
        return input;
    input.waiting = bytes_waiting(STDIN_FILENO);
    input.watch = inotify_init1(IN_CLOEXEC);
    inotify_add_watch(input.watch, "/proc/self/fd/0", IN_ACCESS);
    return input;
}

void repeated_input_close(struct repeated_input *input)
{
    if (input->watch >= 0)
        close(input->watch);
    input->watch = -1;
}

bool repeated_input_rewind(const struct repeated_input *input)
{
    if (input->start >= 0)
        return lseek(STDIN_FILENO, input->start, SEEK_SET) == input->start;
    /* inotify misses recv(), and the count misses a writer that fills the pipe again. */
    return bytes_waiting(input->watch) == 0 && bytes_waiting(STDIN_FILENO) >= input->waiting;
}
