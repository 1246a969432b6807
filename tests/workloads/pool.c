/*
 * pool: forks workers that write their titles over its command line, as database servers do. They
 * wait through one function: two for clients, one for a row, and one with nothing to do.
 */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static OWN_FRAME void wait_for_event(useconds_t microseconds)
{
    usleep(microseconds);
    KEEP_FRAME();
}

static OWN_FRAME void wait_for_latch(useconds_t microseconds)
{
    wait_for_event(microseconds);
    KEEP_FRAME();
}

static OWN_FRAME void serve_client(void)
{
    for (int i = 0; i < 100; i++) {
        wait_for_event(4000);
        spin(0.0005);
    }
}

static OWN_FRAME void lock_row(void)
{
    for (int i = 0; i < 100; i++) {
        wait_for_latch(3000);
        spin(0.0005);
    }
}

static OWN_FRAME void idle(void)
{
    wait_for_latch(600000);
    KEEP_FRAME();
}

int main(int argc, char **argv)
{
    static void (*const jobs[])(void) = {serve_client, serve_client, lock_row, idle};
    size_t room = (size_t)(argv[argc - 1] - argv[0]) + strlen(argv[argc - 1]);
    for (size_t i = 0; i < sizeof(jobs) / sizeof(*jobs); i++) {
        if (fork() == 0) {
            strncpy(argv[0], "pool worker", room);
            jobs[i]();
            return 0;
        }
    }
    while (wait(NULL) > 0)
        continue;
    return 0;
}
