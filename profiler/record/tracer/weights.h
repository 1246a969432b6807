/*
 * How much CPU time a sample stands for.
 *
 * Ticks fall at random, so a thread that is caught running stands for the time between two ticks.
 * That is right on average, but ticks can come late and stops can fail. So each weight is bent as
 * far as it takes to keep the thread's samples close to what the kernel has charged it.
 */
#pragma once

#include <stdint.h>

struct weights {
    uint64_t covered; /* the part of its CPU time that samples stand for, or never will */
};

/* `usual` is the time between ticks, and `caught` that of all the ticks that found it running. */
uint64_t weights_take(struct weights *weights, uint64_t cpu_time, uint64_t usual, uint64_t caught);

/* The CPU time that waits for a sample. */
uint64_t weights_owed(const struct weights *weights, uint64_t cpu_time);

/* Gives that up, and returns it. */
uint64_t weights_forgive(struct weights *weights, uint64_t cpu_time);
