#include "profiler/trace/pack.h"

void pack_zeros(GByteArray *out, size_t count)
{
    guint start = out->len;
    g_byte_array_set_size(out, start + (guint)count);
    if (count)
        memset(out->data + start, 0, count);
}

void pack_str(GByteArray *out, const char *text)
{
    pack_bytes(out, text, strlen(text) + 1);
}

void pack_wstr(GByteArray *out, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    g_autofree char *valid =
        g_utf8_make_valid(text ? text : "", (gssize)MIN(length, PACK_MAX_TEXT_BYTES));
    glong units = 0;
    g_autofree gunichar2 *wide = g_utf8_to_utf16(valid, -1, NULL, &units, NULL);

    pack_bytes(out, wide, (size_t)units * 2);
    if (length > PACK_MAX_TEXT_BYTES)
        pack_u16(out, u'…');
    pack_u16(out, 0);
}

void pack_varint(GByteArray *out, uint64_t number)
{
    uint8_t bytes[10];
    size_t count = 0;
    for (; number >= 0x80; number >>= 7)
        bytes[count++] = (uint8_t)(number | 0x80);
    bytes[count++] = (uint8_t)number;
    pack_bytes(out, bytes, count);
}
