/* A cursor over a part of a perf.data file, whose numbers are in the byte order of its machine. */
#pragma once

#include <glib.h>

#include "profiler/trace/cursor.h"

#define PERF_DATA_ERROR g_quark_from_static_string("perf.data")

struct perf_bytes {
    struct cursor in;
    bool is_swapped;
};

static inline uint16_t perf_u16(struct perf_bytes *bytes)
{
    uint16_t value = cursor_u16(&bytes->in);
    return (uint16_t)(bytes->is_swapped ? GUINT16_SWAP_LE_BE(value) : value);
}

static inline uint32_t perf_u32(struct perf_bytes *bytes)
{
    uint32_t value = cursor_u32(&bytes->in);
    return bytes->is_swapped ? GUINT32_SWAP_LE_BE(value) : value;
}

static inline uint64_t perf_u64(struct perf_bytes *bytes)
{
    uint64_t value = cursor_u64(&bytes->in);
    return bytes->is_swapped ? GUINT64_SWAP_LE_BE(value) : value;
}

/* The next `count` items of `size` bytes each. */
static inline struct perf_bytes perf_slice(struct perf_bytes *bytes, uint64_t count, size_t size)
{
    size_t all;
    if (!g_size_checked_mul(&all, count, size))
        all = SIZE_MAX;
    return (struct perf_bytes){cursor_slice(&bytes->in, all), bytes->is_swapped};
}

static inline bool perf_has_more(const struct perf_bytes *bytes)
{
    return cursor_left(&bytes->in) > 0;
}

/* Text that stands behind its padded length, as in a feature. Newly allocated, and valid UTF-8. */
static inline char *perf_string(struct perf_bytes *bytes)
{
    struct cursor text = perf_slice(bytes, perf_u32(bytes), 1).in;
    const char *start = text.size ? (const char *)text.data : "";
    return g_utf8_make_valid(start, (gssize)strnlen(start, text.size));
}
