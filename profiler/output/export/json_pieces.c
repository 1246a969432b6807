#include "profiler/output/export/json_pieces.h"

static int put(const char *bytes, size_t size, void *text)
{
    g_string_append_len(text, bytes, (gssize)size);
    return 0;
}

void json_append(GString *text, json_t *value)
{
    json_dump_callback(value, put, text,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_ENSURE_ASCII |
                           JSON_REAL_PRECISION(15));
    json_decref(value);
}

void json_append_open(GString *text, json_t *object)
{
    json_append(text, object);
    text->str[text->len - 1] = ',';
}

void json_close(GString *text, char bracket)
{
    g_string_truncate(text, text->len - (text->str[text->len - 1] == ','));
    g_string_append_c(text, bracket);
}
