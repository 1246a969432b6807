/* marker COUNT: two phases between marks, and then a burst of them. Fails if a mark changes errno.
 */
#include <errno.h>
#include <stdlib.h>

#include "../../include/truecycle/mark.h"
#include "spin.h"

OWN_FRAME static void load(void)
{
    truecycle_mark_begin("load");
    spin(0.2);
    truecycle_mark_end("load");
}

OWN_FRAME static void solve(void)
{
    spin(0.3);
    truecycle_mark("solved");
}

int main(int argc, char **argv)
{
    load();
    solve();
    for (unsigned long count = strtoul(argv[1], NULL, 10); count > 0; count--) {
        errno = EDOM;
        truecycle_mark("tick");
        if (errno != EDOM)
            return 1;
    }
    return 0;
}
