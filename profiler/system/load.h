/* How many tasks want a CPU, and how much of one this thread needs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct load {
    double rivals;      /* for each CPU that we may use: the other tasks that could run just now */
    double own_share;   /* of a CPU, in the last tenth of a second */
    bool has_spare_cpu; /* lately */
    double recent_others; /* a moving mean */
    uint64_t read_time, window_start, own_time;
};

/* Until it is known, the machine counts as busy. */
struct load load_start(uint64_t now);

/* Cheap to call often, since it looks only now and then. */
void load_update(struct load *load, uint64_t now);
