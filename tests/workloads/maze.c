/* maze SECONDS: recurses 200 deep by a random path, so that no two stacks share much. */
#include <stdlib.h>

#include "spin.h"

static unsigned state = 1;
static void descend(int depth);

OWN_FRAME static void left(int depth)
{
    descend(depth);
    KEEP_FRAME();
}

OWN_FRAME static void right(int depth)
{
    descend(depth);
    __asm__ volatile("nop");
}

OWN_FRAME static void descend(int depth)
{
    state = state * 1664525 + 1013904223;
    if (depth == 0)
        churn(20000);
    else if (state >> 31)
        left(depth - 1);
    else
        right(depth - 1);
}

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < seconds)
        descend(200);
    return 0;
}
