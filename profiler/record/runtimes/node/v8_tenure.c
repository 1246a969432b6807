#include "profiler/record/runtimes/node/v8_tenure.h"

#include "base/time_units.h"

enum {
    CLOSE_SUCCESSION_NS = 200 * MS,
    LONGEST_TRUST_NS = 100 * MS,
    AGE_FOR_EACH_TRUST = 8,
};

struct v8_tenure v8_tenure_begin(const struct v8_heap *heap, const struct v8_tenure *before)
{
    uint64_t now = heap->host->now(heap->host->context);
    return (struct v8_tenure){now, now, 0,
                              before && before->last + CLOSE_SUCCESSION_NS > heap->time};
}

void v8_tenure_extend(const struct v8_heap *heap, struct v8_tenure *tenure, uint64_t closure)
{
    tenure->last = heap->host->now(heap->host->context);
    tenure->closure = closure;
}

/*
 * To look at every frame of every sample would take a fifth of a CPU. An object that has lasted is
 * trusted a little longer, as long as its closure has not moved either.
 */
bool v8_tenure_lasts(const struct v8_heap *heap, const struct v8_tenure *tenure, uint64_t closure)
{
    uint64_t trust = MIN((tenure->last - tenure->first) / AGE_FOR_EACH_TRUST, LONGEST_TRUST_NS);
    return heap->time <= tenure->last + (closure && closure == tenure->closure ? trust : 0);
}

bool v8_tenure_is_too_new(const struct v8_heap *heap, const struct v8_tenure *tenure)
{
    return tenure->is_successor && heap->time < tenure->first;
}
