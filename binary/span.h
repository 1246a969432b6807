/* Bytes from a file that may be damaged. What lies outside them reads as nothing. */
#pragma once

#include <stdint.h>
#include <string.h>

struct span {
    const uint8_t *bytes;
    size_t size;
};

static inline struct span span_from(struct span span, uint64_t offset)
{
    return offset < span.size ? (struct span){span.bytes + offset, span.size - offset}
                              : (struct span){0};
}

static inline struct span span_part(struct span span, uint64_t offset, uint64_t size)
{
    span = span_from(span, offset);
    return size <= span.size ? (struct span){span.bytes, size} : (struct span){0};
}

/* A little-endian number of up to 8 bytes, or 0. */
static inline uint64_t span_number(struct span span, uint64_t offset, size_t size)
{
    uint64_t number = 0;
    span = span_part(span, offset, size);
    if (span.bytes)
        memcpy(&number, span.bytes, size);
    return number;
}

static inline uint32_t span_u32(struct span span, uint64_t offset)
{
    return (uint32_t)span_number(span, offset, sizeof(uint32_t));
}

/* NULL unless it ends within the span. */
static inline const char *span_text(struct span span, uint64_t offset)
{
    span = span_from(span, offset);
    return span.bytes && memchr(span.bytes, 0, span.size) ? (const char *)span.bytes : NULL;
}
