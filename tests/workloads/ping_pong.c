/* ping_pong [ROUNDS]: two processes hand a byte back and forth on one CPU, by default for a second.
 */
#include <sched.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

int main(int argc, char **argv)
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
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    while (argc > 1 ? rounds-- > 0 : seconds_on(CLOCK_THREAD_CPUTIME_ID) < 0.5)
        if (send(ends[side], &ball, 1, MSG_NOSIGNAL) != 1 || read(ends[side], &ball, 1) != 1)
            break;
    close(ends[side]);
    wait(NULL);
    return 0;
}
