/* The same loop under two callers, one of which asks for three times as much. */
#include "spin.h"

OWN_FRAME static void leaf(unsigned rounds)
{
    churn(rounds);
}

OWN_FRAME static void three(void)
{
    leaf(30000000);
    KEEP_FRAME();
}

OWN_FRAME static void one(void)
{
    leaf(10000000);
    KEEP_FRAME();
}

int main(void)
{
    for (int round = 0; round < 4; round++) {
        three();
        one();
    }
    return 0;
}
