#include "profiler/record/tracer/weights.h"

#include <glib.h>

/* All in periods. */
enum {
    LEEWAY = 2,
    /* A short task is caught by luck, and then also stands for its like that were not. */
    LEEWAY_ENDS_AFTER = 100,
    /* One stack says too little about more time than this. */
    MOST_CATCHING_UP = 32,
    SMALLEST_PART = 8,
};

uint64_t weights_owed(const struct weights *weights, uint64_t cpu_time)
{
    return cpu_time - MIN(weights->covered, cpu_time);
}

uint64_t weights_forgive(struct weights *weights, uint64_t cpu_time)
{
    uint64_t owed = weights_owed(weights, cpu_time);
    weights->covered += owed;
    return owed;
}

uint64_t weights_take(struct weights *weights, uint64_t cpu_time, uint64_t usual, uint64_t caught)
{
    uint64_t youth = LEEWAY_ENDS_AFTER * usual - MIN(cpu_time, LEEWAY_ENDS_AFTER * usual);
    uint64_t most = weights_owed(weights, cpu_time + LEEWAY * youth / LEEWAY_ENDS_AFTER);
    uint64_t least = weights_owed(weights, cpu_time - MIN(cpu_time, LEEWAY * usual));
    uint64_t weight = CLAMP(caught, least, most);
    if (weight < usual / SMALLEST_PART)
        return 0;
    weights->covered += weight;
    return MIN(weight, caught + MOST_CATCHING_UP * usual);
}
