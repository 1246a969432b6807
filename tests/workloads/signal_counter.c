/* Prints a line when it is ready, and then how often SIGTERM came within 0.1 s of the first. */
#include <signal.h>
#include <stdio.h>

#include "spin.h"

static volatile sig_atomic_t count;

static void on_signal(int number)
{
    count++;
}

int main(void)
{
    (void)signal(SIGTERM, on_signal);
    puts("ready");
    (void)fflush(stdout);
    /* It stays on its CPU, so that a second signal cannot merge with a first that is pending. */
    while (!count)
        churn(1000);
    for (double end = seconds_on(CLOCK_MONOTONIC) + 0.1; seconds_on(CLOCK_MONOTONIC) < end;)
        churn(1000);
    printf("%d\n", count);
    return 0;
}
