#include "base/safe_text.h"

#include <glib.h>
#include <stdbool.h>

char *safe_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(NULL);
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        GUnicodeType type = g_unichar_type(character);
        if (type == G_UNICODE_CONTROL)
            g_string_append_printf(safe, "\\x%02x", character);
        else if (type == G_UNICODE_FORMAT || type == G_UNICODE_LINE_SEPARATOR ||
                 type == G_UNICODE_PARAGRAPH_SEPARATOR)
            g_string_append_printf(safe, "\\u%04x", character);
        else
            g_string_append_unichar(safe, character);
    }
    return g_string_free(safe, false);
}
