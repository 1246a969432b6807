/* The cursor's counterpart: appends little-endian fields to a byte array. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* Longer text is cut and ends in an ellipsis, so that three such fields fit one record. */
enum {
    PACK_MAX_TEXT_BYTES = 10000
};

static inline void pack_bytes(GByteArray *out, const void *data, size_t size)
{
    g_byte_array_append(out, data, (guint)size);
}

static inline void pack_u8(GByteArray *out, uint8_t value)
{
    pack_bytes(out, &value, sizeof(value));
}

static inline void pack_u16(GByteArray *out, uint16_t value)
{
    pack_bytes(out, &value, sizeof(value));
}

static inline void pack_u32(GByteArray *out, uint32_t value)
{
    pack_bytes(out, &value, sizeof(value));
}

static inline void pack_u64(GByteArray *out, uint64_t value)
{
    pack_bytes(out, &value, sizeof(value));
}

/* Fills in a length that was not known when its place was packed. */
static inline void pack_patch_u16(GByteArray *out, size_t position, size_t value)
{
    uint16_t narrow = (uint16_t)value;
    memcpy(out->data + position, &narrow, sizeof(narrow));
}

/* Seven bits to a byte, the lowest first. */
void pack_varint(GByteArray *out, uint64_t number);

void pack_zeros(GByteArray *out, size_t count);
void pack_str(GByteArray *out, const char *text);

/* As UTF-16. NULL is packed as "", and bytes that are not UTF-8 as U+FFFD. */
void pack_wstr(GByteArray *out, const char *text);
