/*
 * The consumer's side of a perf_event ring buffer.
 *
 * Records are handed out in place, so a 64 KB stack is never copied. Only the one record a lap
 * that wraps around the end is put together in a side buffer.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ring {
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size; /* a power of two */
    uint64_t head, tail;
    uint8_t *unwrapped;
};

/* Returns 0 or an errno. */
int ring_map(struct ring *ring, int fd, size_t size);

/* The same over memory of our own, which ring_move() fills. */
int ring_map_private(struct ring *ring, size_t size);
void ring_unmap(struct ring *ring);

/* Takes note of what the kernel has written so far. */
void ring_refresh(struct ring *ring);

/* The oldest record, whole and 8-byte aligned until it is consumed, or NULL. */
const struct perf_event_header *ring_peek(struct ring *ring);

/* Gives the space of the record from ring_peek() back to the kernel. */
void ring_consume(struct ring *ring, const struct perf_event_header *record);

/*
 * The record at `position`, which moves on, or NULL at the head. It takes nothing from the ring's
 * consumer. A record that wraps is put together in `scratch`.
 */
const struct perf_event_header *ring_overhear(const struct ring *ring, uint64_t *position,
                                              void *scratch);

/* Moves as many records as fit, while another thread may read `to`. Returns the bytes in that now.
 */
size_t ring_move(struct ring *from, struct ring *to);

/* An empty private ring starts at its front again, so that the rest of its memory stays untouched.
 */
void ring_rewind(struct ring *ring);
