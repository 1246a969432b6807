#include "pmu/sampling/ring.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int map(struct ring *ring, int fd, size_t size, int flags)
{
    size_t page = (size_t)getpagesize();
    uint8_t *pages = mmap(NULL, page + size, PROT_READ | PROT_WRITE, flags, fd, 0);
    if (pages == MAP_FAILED)
        return errno;
    *ring = (struct ring){.control = (void *)pages, .data = pages + page, .size = size};
    return 0;
}

int ring_map(struct ring *ring, int fd, size_t size)
{
    return map(ring, fd, size, MAP_SHARED);
}

int ring_map_private(struct ring *ring, size_t size)
{
    int failure = map(ring, -1, size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
    if (!failure) /* a helper that is forked has no use for it */
        madvise(ring->control, (size_t)getpagesize() + size, MADV_DONTFORK);
    return failure;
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

/* The size of the record at that position, or 0 if none can be there. */
static size_t size_at(const struct ring *ring, uint64_t position, uint64_t head)
{
    /* Sizes are multiples of 8, so a header itself never wraps. */
    const struct perf_event_header *record =
        (const void *)(ring->data + (position & (ring->size - 1)));
    return record->size % 8 || record->size > head - position ? 0 : record->size;
}

static bool wraps(const struct ring *ring, uint64_t position, size_t size)
{
    return size > ring->size - (position & (ring->size - 1));
}

static const void *record_at(const struct ring *ring, uint64_t position, size_t size,
                             uint8_t *scratch)
{
    size_t start = position & (ring->size - 1);
    size_t before_end = ring->size - start;
    if (!wraps(ring, position, size))
        return ring->data + start;
    memcpy(scratch, ring->data + start, before_end);
    memcpy(scratch + before_end, ring->data, size - before_end);
    return scratch;
}

const struct perf_event_header *ring_peek(struct ring *ring)
{
    if (ring->head == ring->tail)
        return NULL;
    size_t size = size_at(ring, ring->tail, ring->head);
    if (size == 0) {
        release_up_to(ring, ring->head);
        return NULL;
    }
    if (!ring->unwrapped && wraps(ring, ring->tail, size))
        ring->unwrapped = g_malloc(UINT16_MAX);
    return record_at(ring, ring->tail, size, ring->unwrapped);
}

const struct perf_event_header *ring_overhear(const struct ring *ring, uint64_t *position,
                                              void *scratch)
{
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    if (head - *position > ring->size / 2) /* what was consumed that long ago may be gone */
        *position = MAX(*position, __atomic_load_n(&ring->control->data_tail, __ATOMIC_ACQUIRE));
    size_t size = *position < head ? size_at(ring, *position, head) : 0;
    if (size == 0) {
        *position = MAX(*position, head);
        return NULL;
    }
    *position += size;
    return record_at(ring, *position - size, size, scratch);
}

void ring_consume(struct ring *ring, const struct perf_event_header *record)
{
    release_up_to(ring, ring->tail + record->size);
}

size_t ring_move(struct ring *from, struct ring *to)
{
    uint64_t head = to->control->data_head;
    uint64_t tail = __atomic_load_n(&to->control->data_tail, __ATOMIC_ACQUIRE);
    ring_refresh(from);
    while (from->tail != from->head) {
        size_t left = size_at(from, from->tail, from->head);
        if (head + left - tail > to->size)
            break;
        uint64_t position = left ? from->tail : from->head;
        while (left > 0) {
            size_t source = position & (from->size - 1);
            size_t target = head & (to->size - 1);
            size_t piece = MIN(left, MIN(from->size - source, to->size - target));
            memcpy((uint8_t *)to->data + target, from->data + source, piece);
            position += piece;
            head += piece;
            left -= piece;
        }
        release_up_to(from, position);
    }
    __atomic_store_n(&to->control->data_head, head, __ATOMIC_RELEASE);
    return head - tail;
}

void ring_rewind(struct ring *ring)
{
    if (ring->control->data_head == ring->tail)
        ring->control->data_head = ring->control->data_tail = ring->head = ring->tail = 0;
}
