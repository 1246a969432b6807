#include "profiler/trace/cursor.h"

#include <glib.h>

const char *cursor_str(struct cursor *cursor)
{
    size_t left = cursor_left(cursor);
    size_t length = left ? strnlen((const char *)cursor->data + cursor->position, left) : 0;
    const uint8_t *text = cursor_take(cursor, length + 1);
    return text ? (const char *)text : "";
}

char *cursor_wstr(struct cursor *cursor)
{
    size_t start = cursor->position;
    glong units = 0;
    while (cursor_u16(cursor) != 0)
        units++;
    if (cursor->overrun || units == 0)
        return g_strdup("");

    g_autofree gunichar2 *aligned = g_memdup2(cursor->data + start, (size_t)units * 2);
    char *text = g_utf16_to_utf8(aligned, units, NULL, NULL, NULL);
    return text ? text : g_strdup("\uFFFD");
}
