/* busy SECONDS: spins in one function, whose name a build can choose. Also serves as a plugin. */
#include <stdlib.h>

#include "spin.h"

#ifndef BUSY
#define BUSY busy
#endif

OWN_FRAME static void BUSY(double seconds)
{
    spin(seconds);
}

void work(double seconds);
OWN_FRAME void work(double seconds)
{
    BUSY(seconds);
    KEEP_FRAME();
}

int main(int argc, char **argv)
{
    work(argc > 1 ? strtod(argv[1], NULL) : 0.3);
    return 0;
}
