#include "pmu/ring.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int ring_map(struct ring *ring, int fd, size_t size)
{
    size_t page = (size_t)getpagesize();
    uint8_t *pages = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (pages == MAP_FAILED)
        return errno;
    *ring = (struct ring){.control = (void *)pages, .data = pages + page, .size = size};
    return 0;
}

void ring_unmap(struct ring *ring)
{
    if (ring->control)
        munmap(ring->control, (size_t)getpagesize() + ring->size);
    g_free(ring->unwrapped);
    *ring = (struct ring){0};
}

void ring_refresh(struct ring *ring)
{
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

static void release_up_to(struct ring *ring, uint64_t tail)
{
    ring->tail = tail;
    __atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
}

const struct perf_event_header *ring_peek(struct ring *ring)
{
    if (ring->head == ring->tail)
        return NULL;

    /* Sizes are multiples of 8, so a header itself never wraps. */
    size_t start = ring->tail & (ring->size - 1);
    const struct perf_event_header *record = (const void *)(ring->data + start);
    size_t size = record->size;
    if (size < sizeof(*record) || size % 8 || size > ring->head - ring->tail) {
        release_up_to(ring, ring->head);
        return NULL;
    }
    size_t before_end = ring->size - start;
    if (size <= before_end)
        return record;

    if (!ring->unwrapped)
        ring->unwrapped = g_malloc(UINT16_MAX);
    memcpy(ring->unwrapped, record, before_end);
    memcpy(ring->unwrapped + before_end, ring->data, size - before_end);
    return (const void *)ring->unwrapped;
}

void ring_consume(struct ring *ring, const struct perf_event_header *record)
{
    release_up_to(ring, ring->tail + record->size);
}
