/* Three functions with the same code, for a linker to fold. One never runs. */
#include "spin.h"

OWN_FRAME void never_runs(double seconds)
{
    spin(seconds);
}
OWN_FRAME void called_by_name(double seconds)
{
    spin(seconds);
}
__attribute__((weak)) OWN_FRAME void called_by_pointer(double seconds)
{
    spin(seconds);
}

int main(int argc, char **argv)
{
    void (*volatile pointer)(double) = called_by_pointer;
    if (argc > 1)
        never_runs(argc);
    called_by_name(0.1 * argc);
    pointer(0.1);
    return 0;
}
