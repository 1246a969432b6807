/*
 * A bounds-checked reader of little-endian bytes.
 *
 * A read past the end yields zeros and sets `overrun`, which stays set. A parser therefore reads
 * all its fields and checks once; `position` then tells where the data ran out.
 */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "ETL and the host must agree");

struct cursor {
    const uint8_t *data;
    size_t size;
    size_t position;
    bool overrun;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
    return (struct cursor){.data = data, .size = size};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->overrun ? 0 : cursor->size - cursor->position;
}

/* The next `size` bytes, or NULL on overrun. */
static inline const uint8_t *cursor_take(struct cursor *cursor, size_t size)
{
    if (cursor->overrun || size > cursor->size - cursor->position) {
        cursor->overrun = true;
        return NULL;
    }
    cursor->position += size;
    return cursor->data + cursor->position - size;
}

/* A cursor over the next `size` bytes alone. */
static inline struct cursor cursor_slice(struct cursor *cursor, size_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    return bytes ? cursor_over(bytes, size) : (struct cursor){.overrun = true};
}

static inline void cursor_seek(struct cursor *cursor, size_t position)
{
    if (position > cursor->size)
        cursor->overrun = true;
    else
        cursor->position = position;
}

/* An unsigned integer of up to 8 bytes. */
static inline uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    const uint8_t *bytes = cursor_take(cursor, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    return (uint8_t)cursor_uint(cursor, 1);
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    return (uint16_t)cursor_uint(cursor, 2);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_uint(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    return cursor_uint(cursor, 8);
}

/* Zero-terminated 8-bit text, in place and not validated. "" on overrun. */
const char *cursor_str(struct cursor *cursor);

/* Zero-terminated UTF-16, as newly allocated and valid UTF-8. "" on overrun. */
char *cursor_wstr(struct cursor *cursor);
