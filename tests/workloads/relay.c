/*
 * relay read|pause COUNT [PADDING...]: a second thread runs this program again, COUNT times over,
 * while the first is in long reads or pauses. The last one spins, and ends with status 7.
 * One that a tracer does not let go ends with 3.
 * relay traceme: asks its parent to trace it, takes a signal, and ends with status 7.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "spin.h"

static char buffer[32 << 20];

OWN_FRAME static void last_runner(void)
{
    spin(0.5);
    KEEP_FRAME();
}

static void *hand_over(void *arguments)
{
    char **argv = arguments;
    long left = strtol(argv[2], NULL, 10) - 1;
    usleep(strcmp(argv[1], "read") == 0 ? 10000 : 0);
    spin(0.002 + (double)(left * 37 % 100) * 1e-5);
    /* As long as before, so that without ASLR the new program looks just like this one. */
    (void)snprintf(argv[2], strlen(argv[2]) + 1, "%0*ld", (int)strlen(argv[2]), left);
    _exit(execv(argv[0], argv));
}

static bool is_traced(void)
{
    char text[4096] = "";
    int status = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    bool is_read = read(status, text, sizeof(text) - 1) > 0;
    close(status);
    return is_read && !strstr(text, "TracerPid:\t0");
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        return raise(SIGWINCH) == 0 ? 7 : 1;
    }
    for (int tries = 0; is_traced(); tries++)
        if (usleep(2000) == 0 && tries == 1000)
            return 3;
    if (strtol(argv[2], NULL, 10) == 0) {
        last_runner();
        return 7;
    }
    pthread_t thread;
    pthread_create(&thread, NULL, hand_over, argv);
    int source = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
    while (strcmp(argv[1], "read") == 0 && read(source, buffer, sizeof(buffer)) > 0)
        continue;
    pause();
    return 1;
}
