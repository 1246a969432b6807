/* Two callers with equal frames take turns, 3 to 1, above one recursion whose frames are the same.
 */
#include "spin.h"

OWN_FRAME static void descend(int depth, double seconds)
{
    if (depth > 1)
        descend(depth - 1, seconds);
    else
        spin(seconds);
    KEEP_FRAME();
}

OWN_FRAME static void elder(void)
{
    descend(40, 0.0045);
    KEEP_FRAME();
}

OWN_FRAME static void younger(void)
{
    descend(40, 0.0015);
    KEEP_FRAME();
}

int main(void)
{
    for (int turn = 0; turn < 100; turn++) {
        elder();
        younger();
    }
    return 0;
}
