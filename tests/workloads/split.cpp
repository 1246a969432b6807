// Calls work() in a shared library: 50 % through an inlined function, 30 % through a C++ method
// and 20 % through a lambda.
#include "spin.h"

extern "C" void work(double seconds);

INLINED void inlined_half()
{
    work(0.05);
    KEEP_FRAME();
}

namespace shapes
{
template <typename T, int N> struct Grid {
    OWN_FRAME void paint(T seconds) const
    {
        work(seconds);
        KEEP_FRAME();
    }
};
} // namespace shapes

namespace
{
OWN_FRAME void with_lambda()
{
    auto last_fifth = []() __attribute__((always_inline))
    {
        work(0.02);
        KEEP_FRAME();
    };
    last_fifth();
}
} // namespace

int main()
{
    for (int round = 0; round < 15; round++) {
        inlined_half();
        shapes::Grid<double, 3>().paint(0.03);
        with_lambda();
    }
    return 0;
}
