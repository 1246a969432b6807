#include "profiler/record/runtimes/node/v8_script.h"

#include "profiler/record/runtimes/node/v8_string.h"

enum {
    /* A script's words. */
    SOURCE = 1,
    NAME = 2,
    LINE_OFFSET = 3,
    ID = 8,
    DEBUG_INFO_SCRIPT = 3,

    MOST_CHARACTERS = 64 << 20,
    MOST_LINES = 2 << 20,
    LONGEST_WRITTEN_LINE = 160,
    LINE_SEPARATOR = 0x2028,
    PARAGRAPH_SEPARATOR = 0x2029,
};

struct line_count {
    GArray *ends;
    uint32_t position;
    uint32_t after_return; /* the position behind the last carriage return */
};

static void note_break(struct line_count *count, gunichar2 character, uint32_t position)
{
    if (character == '\n' && position > 0 && position == count->after_return)
        g_array_index(count->ends, uint32_t, count->ends->len - 1) = position;
    else if (count->ends->len < MOST_LINES)
        g_array_append_val(count->ends, position);
    if (character == '\r')
        count->after_return = position + 1;
}

static void count_lines(void *context, const gunichar2 *characters, size_t size)
{
    struct line_count *count = context;
    for (size_t i = 0; i < size; i++)
        if (characters[i] == '\n' || characters[i] == '\r' || characters[i] == LINE_SEPARATOR ||
            characters[i] == PARAGRAPH_SEPARATOR)
            note_break(count, characters[i], count->position + (uint32_t)i);
    count->position += (uint32_t)size;
}

static void read_lines(struct v8_heap *heap, uint64_t source, struct v8_script *script)
{
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(uint32_t));
    struct line_count count = {ends};
    if (!v8_string_visit(heap, source, MOST_CHARACTERS, count_lines, &count))
        return;
    note_break(&count, 0, count.position);
    uint32_t *kept = v8_heap_keep(heap, ends->len * sizeof(*kept));
    if (!kept)
        return;
    script->line_ends = memcpy(kept, ends->data, ends->len * sizeof(*kept));
    script->line_count = ends->len;
}

/* Modules go by their URL. */
static char *read_file_name(struct v8_heap *heap, uint64_t name)
{
    if (v8_type(heap, name) == V8_NO_TYPE)
        return NULL;
    g_autofree char *text = v8_string_is(heap, name) ? v8_string_text(heap, name) : g_strdup("");
    if (!text)
        return NULL;
    if (!g_str_has_prefix(text, "file:///"))
        return g_strdup(*text ? text : "<eval>");
    text[strcspn(text, "?#")] = 0;
    char *path = g_uri_unescape_string(text + strlen("file://"), NULL);
    char *valid = g_utf8_make_valid(path ? path : text, -1);
    g_free(path);
    return valid;
}

static const struct v8_script *check_script(struct v8_heap *heap, uint64_t object)
{
    uint64_t head[ID + 1];
    uint32_t type = v8_read_head(heap, object, head, sizeof(head));
    if (type == heap->layout.debug_info_type) {
        object = head[DEBUG_INFO_SCRIPT];
        type = v8_read_head(heap, object, head, sizeof(head));
    }
    if (type != heap->layout.script_type)
        return NULL;
    struct v8_script *script = g_hash_table_lookup(heap->scripts, GSIZE_TO_POINTER(object));
    if (script && script->id == head[ID]) {
        v8_tenure_extend(heap, &script->tenure, 0);
        return script;
    }

    const char *file = v8_heap_keep_text(heap, read_file_name(heap, head[NAME]));
    if (!file || !(script = v8_heap_keep(heap, sizeof(*script))))
        return NULL;
    *script = (struct v8_script){file, head[ID], v8_integer(head[LINE_OFFSET]) + 1};
    read_lines(heap, head[SOURCE], script);
    /* A young source may have moved just now. */
    if (!script->line_ends)
        read_lines(heap, v8_field(heap, object, (uint64_t)SOURCE * V8_WORD), script);
    g_hash_table_insert(heap->scripts, GSIZE_TO_POINTER(object), script);
    return script;
}

const struct v8_script *v8_script_read(struct v8_heap *heap, uint64_t object)
{
    const struct v8_script *known = g_hash_table_lookup(heap->scripts, GSIZE_TO_POINTER(object));
    return known && v8_tenure_lasts(heap, &known->tenure, 0) ? known : check_script(heap, object);
}

uint32_t v8_script_line(const struct v8_script *script, uint32_t position)
{
    size_t low = 0;
    for (size_t high = script->line_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (script->line_ends[middle] < position)
            low = middle + 1;
        else
            high = middle;
    }
    int32_t line = (int32_t)(script->first_line + (uint32_t)low);
    return low < script->line_count && line > 0 ? (uint32_t)line : 0;
}

uint32_t v8_script_crowded_column(const struct v8_script *script, uint32_t position)
{
    uint32_t line = v8_script_line(script, position);
    size_t index = line - script->first_line;
    if (!line)
        return 0;
    uint32_t start = index ? script->line_ends[index - 1] + 1 : 0;
    return script->line_ends[index] - start > LONGEST_WRITTEN_LINE ? position - start + 1 : 0;
}
