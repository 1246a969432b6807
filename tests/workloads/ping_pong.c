/* Two processes hand a byte back and forth on one CPU for a second: a storm of switches. */
#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

int main(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    int ends[2];
    if (sched_setaffinity(0, sizeof(one), &one) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
        return 1;

    int side = fork() == 0;
    close(ends[!side]);
    char ball = 0;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < 0.5)
        if (send(ends[side], &ball, 1, MSG_NOSIGNAL) != 1 || read(ends[side], &ball, 1) != 1)
            break;
    close(ends[side]);
    wait(NULL);
    return 0;
}
