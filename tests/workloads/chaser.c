/* chaser: follows pointers through more memory than a cache holds, so that one load takes all time.
 */
#include <stdio.h>
#include <stdlib.h>

#include "spin.h"

enum {
    NODES = 1 << 19
};

struct node {
    struct node *next;
    long value, padding[6];
};

INLINED long weigh(long value)
{
    return value * 3 + value / 7;
}

static OWN_FRAME long chase(const struct node *first, double seconds)
{
    long sum = 0;
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < seconds) {
        for (const struct node *node = first; node; node = node->next)
            sum += weigh(node->value);
        if (__builtin_expect(sum == 12345, 0))
            puts("what a coincidence");
    }
    return sum;
}

int main(void)
{
    struct node *nodes = calloc(NODES, sizeof(*nodes));
    for (long i = 1, at = 0; i < NODES; i++) {
        long next = (at * 1664525 + 1013904223) % NODES;
        nodes[at].next = &nodes[next];
        at = next;
    }
    long sum = chase(nodes, 0.4);
    free(nodes);
    return sum != 0;
}
