#include "profiler/record/runtimes/python/python_code.h"

#include "base/time_units.h"

enum {
    /* What has been the same for long is checked less often. */
    TRUSTED_PART_OF_AGE = 16,
    LONGEST_UNCHECKED_NS = 10 * MS,
    LONGEST_UNREAD_NS = 500 * MS,

    LARGEST_LINE_TABLE = 4 << 20,
    MOST_CACHED_BYTES = 16 << 20,
    BYTES_FOR_EACH_CODE = 512,

    /* The state of a string. */
    WIDTH_MASK = 7,
    IS_COMPACT = 8,
    IS_ASCII = 16,

    /* A line table's entry starts with a byte 1FFFFLLL: its form, and its length less 1. */
    ENTRY_STARTS = 0x80,
    FORM_SAME_LINE = 10, /* and below. The next two go on by one and two lines */
    FORM_NO_COLUMNS = 13,
    FORM_NO_LINE = 15,
    NUMBER_GOES_ON = 0x40,
};

struct python_codes {
    const struct python_layout *layout;
    uint64_t code_type;
    GHashTable *by_address;
    size_t bytes;
};

static void code_free(void *data)
{
    struct python_code *code = data;
    g_free(code->name);
    g_free(code->file);
    g_bytes_unref(code->lines);
    g_free(code);
}

PythonCodes *python_codes_new(const struct python_layout *layout, uint64_t code_type)
{
    PythonCodes *codes = g_new(PythonCodes, 1);
    *codes = (PythonCodes){layout, code_type, g_hash_table_new_full(NULL, NULL, NULL, code_free)};
    return codes;
}

void python_codes_free(PythonCodes *codes)
{
    g_hash_table_unref(codes->by_address);
    g_free(codes);
}

uint64_t python_hash(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const uint8_t *)bytes + done, MIN(sizeof(word), size - done));
        hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
        hash ^= hash >> 32;
    }
    return hash;
}

static char *read_text(const struct python_layout *layout, const struct memory *memory,
                       uint64_t address)
{
    uint8_t head[PYTHON_LARGEST_HEAD] = {0};
    if (!memory_read(memory, address, head, layout->at[TEXT_CONTENTS]))
        return NULL;
    uint64_t state = python_field(head, layout->at[TEXT_STATE]) >> layout->text_state_shift;
    size_t width = state & WIDTH_MASK;
    if (width != 1 && width != 2 && width != 4)
        return NULL;
    /* Any other has a UTF-8 form in front, and in 3.11 a third one. */
    bool is_bare = state & IS_COMPACT && state & IS_ASCII;
    size_t extra = is_bare ? 0 : (layout->minor == 11 ? 3 : 2) * sizeof(uint64_t);
    uint64_t contents = address + layout->at[TEXT_CONTENTS] + extra;
    if (!(state & IS_COMPACT)) /* as in a subclass of str */
        contents = memory_word(memory, contents);
    uint64_t length = python_field(head, layout->at[TEXT_LENGTH]);
    char *text = memory_text(memory, contents, length, width);
    /* A path that is not UTF-8 has surrogates, which no conversion takes. */
    return text ? text : g_strdup("\uFFFD");
}

static GBytes *read_lines(const struct python_layout *layout, const struct memory *memory,
                          uint64_t address)
{
    size_t size = MIN(memory_word(memory, address + layout->at[OBJECT_SIZE]), LARGEST_LINE_TABLE);
    void *table = g_malloc(size);
    return g_bytes_new_take(
        table, memory_read(memory, address + layout->at[BYTES_CONTENTS], table, size) ? size : 0);
}

static struct python_code *read_code(const struct python_layout *layout,
                                     const struct memory *memory, const uint8_t *head)
{
    uint64_t name = python_field(head, layout->at[CODE_NAME]);
    uint64_t file = python_field(head, layout->at[CODE_FILE]);
    struct python_code *code = g_new(struct python_code, 1);
    *code = (struct python_code){
        read_text(layout, memory, name), read_text(layout, memory, file),
        .first_line = (uint32_t)python_field(head, layout->at[CODE_FIRST_LINE]),
        .length = python_field(head, layout->at[OBJECT_SIZE]),
        .lines = read_lines(layout, memory, python_field(head, layout->at[CODE_LINES]))};
    if (!code->name || !code->file) {
        code_free(code);
        return NULL;
    }
    code->is_shim = name == file && g_str_equal(code->name, "__init__");
    code->identity = python_hash(python_hash(code->first_line, code->name, strlen(code->name) + 1),
                                 code->file, strlen(code->file));
    return code;
}

struct python_code *python_codes_recall(const PythonCodes *codes, uint64_t address)
{
    return g_hash_table_lookup(codes->by_address, GSIZE_TO_POINTER(address));
}

static void keep(PythonCodes *codes, uint64_t address, struct python_code *code)
{
    codes->bytes += BYTES_FOR_EACH_CODE + g_bytes_get_size(code->lines) + strlen(code->name) +
                    strlen(code->file);
    if (codes->bytes > MOST_CACHED_BYTES) {
        g_hash_table_remove_all(codes->by_address);
        codes->bytes = 0;
    }
    g_hash_table_insert(codes->by_address, GSIZE_TO_POINTER(address), code);
}

static bool is_trusted(const struct python_code *code, uint64_t since, uint64_t now,
                       uint64_t longest)
{
    return now - since < MIN((since - code->first_read) / TRUSTED_PART_OF_AGE, longest);
}

static struct python_code *read_anew(PythonCodes *codes, const struct memory *memory,
                                     uint64_t address, const uint8_t *head, uint64_t now)
{
    struct python_code *old = python_codes_recall(codes, address);
    struct python_code *code = read_code(codes->layout, memory, head);
    if (code && old && code->identity == old->identity && code->length == old->length &&
        g_bytes_equal(code->lines, old->lines)) {
        code_free(code);
        code = old;
    } else if (code) {
        code->first_read = now;
        keep(codes, address, code);
    }
    if (code)
        code->last_read = now;
    return code;
}

/*
 * Addresses are used again, above all for the code of modules. From 3.12 on each code object has a
 * number of its own in its head. Before, even the addresses of its parts may be the old ones.
 */
struct python_code *python_codes_read(PythonCodes *codes, const struct memory *memory,
                                      uint64_t address, uint64_t frame, uint64_t now)
{
    struct python_code *code = python_codes_recall(codes, address);
    if (code && code->last_frame == frame &&
        is_trusted(code, code->last_check, now, LONGEST_UNCHECKED_NS))
        return code;

    const uint32_t *at = codes->layout->at;
    uint8_t head[PYTHON_LARGEST_HEAD] = {0};
    if (!memory_read(memory, address, head, at[CODE_INSTRUCTIONS]) ||
        python_field(head, at[OBJECT_TYPE]) != codes->code_type || at[CODE_LINES] < at[OBJECT_SIZE])
        return NULL;
    uint64_t fingerprint =
        python_hash(0, head + at[OBJECT_SIZE], at[CODE_LINES] + sizeof(uint64_t) - at[OBJECT_SIZE]);
    bool is_same =
        code && code->fingerprint == fingerprint &&
        (codes->layout->minor > 11 || is_trusted(code, code->last_read, now, LONGEST_UNREAD_NS));
    if (!is_same && !(code = read_anew(codes, memory, address, head, now)))
        return NULL;
    code->fingerprint = fingerprint;
    code->last_frame = frame;
    code->last_check = now;
    code->copies = at[CODE_COPIES] ? python_field(head, at[CODE_COPIES]) : 0;
    return code;
}

/* Six bits a byte, the lowest first. The lowest of all is the sign. */
static uint32_t signed_number(const uint8_t *next, const uint8_t *end)
{
    uint32_t number = 0;
    for (unsigned shift = 0; next < end && shift < 32; shift += 6) {
        number |= (uint32_t)(*next & (NUMBER_GOES_ON - 1)) << shift;
        if (!(*next++ & NUMBER_GOES_ON))
            break;
    }
    return number & 1 ? -(number >> 1) : number >> 1;
}

uint32_t python_code_line(struct python_code *code, int64_t index)
{
    if (index < 0)
        return code->first_line;
    size_t slot = (size_t)index % G_N_ELEMENTS(code->recent);
    if (code->recent[slot].count == index + 1)
        return code->recent[slot].line;
    size_t size;
    const uint8_t *table = g_bytes_get_data(code->lines, &size);
    uint32_t line = code->first_line;
    int64_t covered = 0;
    for (size_t i = 0; i < size && covered <= index; i++) {
        if (!(table[i] & ENTRY_STARTS))
            continue;
        unsigned form = table[i] >> 3 & 15;
        covered += (table[i] & 7) + 1;
        if (form >= FORM_NO_COLUMNS && form != FORM_NO_LINE)
            line += signed_number(table + i + 1, table + size);
        else if (form > FORM_SAME_LINE && form < FORM_NO_COLUMNS)
            line += form - FORM_SAME_LINE;
    }
    code->recent[slot].count = (uint32_t)(index + 1);
    return code->recent[slot].line = line;
}
