/* Repeats itself every millisecond on the dot, with a quarter of each cycle in quarter(). */
#include "spin.h"

OWN_FRAME static int in_first_quarter(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_nsec % 1000000 < 250000;
}

OWN_FRAME static void quarter(void)
{
    while (in_first_quarter())
        churn(200);
}

OWN_FRAME static void rest(void)
{
    while (!in_first_quarter())
        churn(200);
}

int main(void)
{
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < 5) {
        quarter();
        rest();
    }
    return 0;
}
