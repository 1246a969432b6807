#include "profiler/record/runtimes/node/v8_string.h"

enum {
    /* A string's type. */
    FIRST_OTHER_TYPE = 0x80,
    FORM_MASK = 7,
    FORM_SEQUENCE = 0,
    FORM_PAIR = 1,
    FORM_EXTERNAL = 2,
    FORM_SLICE = 3,
    FORM_THIN = 5,
    IS_ONE_BYTE = 8,
    HAS_NO_POINTER_TO_CHARACTERS = 0x10,

    /* Its words. */
    HASH_AND_LENGTH = 1,
    FIRST = 2,
    SECOND = 3,

    MOST_PARTS = 1 << 14,
    PIECE = 1 << 14,
};

struct part {
    uint64_t string;
    uint32_t start, count;
};

struct tour {
    struct v8_heap *heap;
    v8_string_visitor *visit;
    void *context;
    GArray *parts; /* still to be visited, the next one last */
};

static bool visit_characters(const struct tour *tour, uint64_t address, size_t width,
                             struct part part)
{
    gunichar2 wide[PIECE];
    uint8_t narrow[PIECE];
    for (size_t done = 0; done < part.count; done += PIECE) {
        size_t count = MIN(PIECE, part.count - done);
        if (!memory_read(tour->heap->memory, address + (part.start + done) * width,
                         width == 1 ? (void *)narrow : wide, count * width))
            return false;
        for (size_t i = 0; width == 1 && i < count; i++)
            wide[i] = narrow[i];
        tour->visit(tour->context, wide, count);
    }
    return true;
}

static bool postpone(const struct tour *tour, uint64_t string, uint32_t start, uint32_t count)
{
    if (count > 0)
        g_array_append_vals(tour->parts, &(struct part){string, start, count}, 1);
    return true;
}

static uint32_t length_of(const struct v8_heap *heap, uint64_t string)
{
    return v8_integer(v8_field(heap, string, (uint64_t)HASH_AND_LENGTH * V8_WORD));
}

static bool split_pair(const struct tour *tour, const uint64_t *head, struct part part)
{
    uint32_t border = length_of(tour->heap, head[FIRST]);
    uint32_t in_first = part.start < border ? MIN(part.count, border - part.start) : 0;
    postpone(tour, head[SECOND], MAX(part.start, border) - border, part.count - in_first);
    return postpone(tour, head[FIRST], part.start, in_first);
}

static bool visit_part(const struct tour *tour, struct part part)
{
    uint64_t head[SECOND + 1];
    uint32_t type = v8_read_head(tour->heap, part.string, head, sizeof(head));
    size_t width = type & IS_ONE_BYTE ? 1 : sizeof(gunichar2);
    if (type >= FIRST_OTHER_TYPE ||
        (uint64_t)part.start + part.count > v8_integer(head[HASH_AND_LENGTH]))
        return false;
    switch (type & FORM_MASK) {
    case FORM_SEQUENCE:
        return visit_characters(tour, part.string - 1 + (uint64_t)FIRST * V8_WORD, width, part);
    case FORM_EXTERNAL:
        return !(type & HAS_NO_POINTER_TO_CHARACTERS) &&
               visit_characters(tour, head[SECOND], width, part);
    case FORM_PAIR:
        return split_pair(tour, head, part);
    case FORM_SLICE:
        return postpone(tour, head[FIRST], part.start + v8_integer(head[SECOND]), part.count);
    case FORM_THIN:
        return postpone(tour, head[FIRST], part.start, part.count);
    default:
        return false;
    }
}

bool v8_string_is(struct v8_heap *heap, uint64_t object)
{
    return v8_type(heap, object) < FIRST_OTHER_TYPE;
}

bool v8_string_visit(struct v8_heap *heap, uint64_t string, uint32_t most, v8_string_visitor *visit,
                     void *context)
{
    if (!v8_string_is(heap, string))
        return false;
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(struct part));
    const struct tour tour = {heap, visit, context, parts};
    uint32_t length = length_of(heap, string);
    postpone(&tour, string, 0, MIN(length, most));
    /* A part may be empty only by a fault, so a short text has few of them. */
    for (size_t left = MIN(MOST_PARTS, 4 * (size_t)MIN(length, most)); parts->len > 0; left--) {
        struct part next = g_array_index(parts, struct part, parts->len - 1);
        g_array_set_size(parts, parts->len - 1);
        if (left == 0 || !visit_part(&tour, next))
            return false;
    }
    return true;
}

static void append_piece(void *text, const gunichar2 *characters, size_t count)
{
    g_array_append_vals(text, characters, (guint)count);
}

char *v8_string_text(struct v8_heap *heap, uint64_t string)
{
    g_autoptr(GArray) wide = g_array_new(true, true, sizeof(gunichar2));
    if (!v8_string_visit(heap, string, MEMORY_MOST_CHARACTERS, append_piece, wide))
        return NULL;
    char *text = g_utf16_to_utf8((void *)wide->data, wide->len, &(glong){0}, NULL, NULL);
    /* JavaScript allows half of a surrogate pair, which UTF-8 does not. */
    return text ? text : g_strdup("\uFFFD");
}
