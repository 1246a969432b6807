/* Time in short calls and the vDSO, below a call that never returns. */
#include <unistd.h>

#include "spin.h"

OWN_FRAME static int tiny(int value)
{
    volatile int kept[4] = {value};
    return kept[0] + 1;
}

OWN_FRAME static int with_saved_registers(int value)
{
    int first = tiny(value);
    int second = tiny(first);
    return first + second + tiny(value) + (getpagesize() > 0);
}

OWN_FRAME __attribute__((noreturn)) static void never_returns(void)
{
    double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.6;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
        for (int i = 0; i < 20000; i++)
            if (with_saved_registers(i) % 4 == 1)
                seconds_on(CLOCK_MONOTONIC);
    _exit(0);
}

OWN_FRAME static void ends_in_a_call(void)
{
    never_returns();
}

OWN_FRAME __attribute__((cold)) static void rarely(void)
{
    KEEP_FRAME();
}

OWN_FRAME static void with_cold_part(int argc)
{
    if (argc < 5) {
        rarely();
        spin(0.2);
        rarely();
    }
    KEEP_FRAME();
}

int main(int argc, char **argv)
{
    (void)argv;
    with_cold_part(argc);
    ends_in_a_call();
}
