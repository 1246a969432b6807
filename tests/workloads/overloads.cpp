// Distinct functions that are easily taken for one. Each gets the same time.
#include "spin.h"

static volatile double seconds = 0.04;

namespace net
{
OWN_FRAME void step()
{
    spin(seconds + 1e-6 * 1);
}
} // namespace net
namespace disk
{
OWN_FRAME void step()
{
    spin(seconds + 1e-6 * 2);
}
} // namespace disk

OWN_FRAME void parse(int extra)
{
    spin(seconds + 1e-6 * (double)(extra + 3));
}
OWN_FRAME void parse(const char *text)
{
    spin(seconds + 1e-6 * (double)(*text));
}
OWN_FRAME static void scan(long extra)
{
    spin(seconds + 1e-6 * (double)(extra + 4));
}
OWN_FRAME static void scan(double extra)
{
    spin(seconds + 1e-6 * extra);
}
OWN_FRAME void alone(int extra)
{
    spin(seconds + 1e-6 * (double)(extra + 5));
}

int main(int argc, char **argv)
{
    net::step();
    disk::step();
    parse(argc);
    parse(argv[0]);
    scan((long)argc);
    scan((double)argc);
    alone(argc);
    return 0;
}
