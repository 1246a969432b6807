#include "profiler/record/runtimes/jvm/jvm_methods.h"

#include "profiler/record/runtimes/jvm/jvm_names.h"
#include "profiler/record/runtimes/jvm/jvm_numbers.h"

#define LOCKS "java/util/concurrent/locks/"

enum {
    MOST_BYTES = 64 << 20,
    LONGEST_LINE_TABLE = 1 << 16,
    BODY_HEAD_BYTES = 64,
    HAS_LINES = 1,
    LONG_LINE_ENTRY = 0xff,
    SHORT_LINE_BITS = 3,
};

struct jvm_methods {
    const struct jvm *jvm;
    GHashTable *by_address;
    GPtrArray *all;
    size_t bytes;
};

/* What leads from a method to its names. */
struct trail {
    uint64_t body, pool, holder, class_name;
    uint8_t head[BODY_HEAD_BYTES];
};

static void free_method(void *data)
{
    struct jvm_method *method = data;
    g_free(method->function);
    g_free(method->file);
    g_free(method->parameters);
    g_array_unref(method->lines);
    g_free(method);
}

JvmMethods *jvm_methods_new(const struct jvm *jvm)
{
    JvmMethods *methods = g_new(JvmMethods, 1);
    *methods = (JvmMethods){jvm, g_hash_table_new(NULL, NULL),
                            g_ptr_array_new_with_free_func(free_method)};
    return methods;
}

void jvm_methods_free(JvmMethods *methods)
{
    g_hash_table_unref(methods->by_address);
    g_ptr_array_unref(methods->all);
    g_free(methods);
}

void jvm_methods_trim(JvmMethods *methods)
{
    if (methods->bytes < MOST_BYTES)
        return;
    g_hash_table_remove_all(methods->by_address);
    g_ptr_array_set_size(methods->all, 0);
    methods->bytes = 0;
}

static uint64_t body_field(const struct jvm *jvm, const struct trail *trail, enum jvm_key key)
{
    return jvm_field(jvm, trail->head, sizeof(trail->head), key);
}

/* Returns a fingerprint, or 0. A symbol starts with a random number that it keeps for life. */
static uint64_t follow(const struct jvm *jvm, uint64_t address, struct trail *trail)
{
    trail->body = jvm_read(jvm, address, JVM_METHOD_BODY);
    if (!memory_read(jvm->memory, trail->body, trail->head, sizeof(trail->head)))
        return 0;
    trail->pool = body_field(jvm, trail, JVM_BODY_POOL);
    trail->holder = jvm_read(jvm, trail->pool, JVM_POOL_CLASS);
    trail->class_name = jvm_read(jvm, trail->holder, JVM_CLASS_NAME);
    const uint64_t reference_count = 0xffff;
    const uint64_t parts[] = {trail->body, trail->class_name,
                              memory_word(jvm->memory, trail->class_name) &
                                  ~(jvm->version > 11 ? reference_count : reference_count << 16),
                              body_field(jvm, trail, JVM_BODY_NAME),
                              body_field(jvm, trail, JVM_BODY_CODE_SIZE)};
    uint64_t hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        hash = (hash ^ hash >> 32 ^ parts[i]) * UINT64_C(0x9E3779B97F4A7C15);
    return trail->class_name ? hash | 1 : 0;
}

/* NULL unless it can be a name. */
static char *read_symbol(const struct jvm *jvm, uint64_t symbol)
{
    char text[MEMORY_MOST_CHARACTERS];
    size_t length = jvm_read(jvm, symbol, JVM_SYMBOL_LENGTH);
    length = MIN(length, sizeof(text));
    if (!length ||
        !memory_read(jvm->memory, symbol + jvm_offset(jvm, JVM_SYMBOL_TEXT), text, length))
        return NULL;
    for (size_t i = 0; i < length; i++)
        if (g_ascii_iscntrl(text[i]))
            return NULL;
    return g_utf8_make_valid(text, (gssize)length);
}

static char *read_constant(const struct jvm *jvm, uint64_t pool, uint64_t index)
{
    uint64_t slot = pool + jvm_offset(jvm, JVM_POOL_BYTES) + index * JVM_WORD;
    return index ? read_symbol(jvm, memory_word(jvm->memory, slot)) : NULL;
}

/* The table follows the bytecodes. Each entry has the steps of the index and of the line. */
static void read_lines(const struct jvm *jvm, const struct trail *trail, struct jvm_method *method)
{
    uint64_t start = method->code + method->code_size;
    uint64_t end = trail->body + body_field(jvm, trail, JVM_BODY_WORDS) * JVM_WORD;
    size_t size = MIN(end - start, LONGEST_LINE_TABLE);
    if (!(body_field(jvm, trail, JVM_BODY_FLAGS) & HAS_LINES) || end <= start)
        return;
    g_autofree uint8_t *table = g_malloc(size);
    if (!memory_read(jvm->memory, start, table, size))
        return;
    struct jvm_numbers numbers = {jvm, table, table + size};
    struct jvm_line line = {0};
    for (uint8_t entry; (entry = jvm_numbers_byte(&numbers));) {
        bool is_long = entry == LONG_LINE_ENTRY;
        line.index += is_long ? jvm_numbers_signed(&numbers) : (uint32_t)entry >> SHORT_LINE_BITS;
        line.number += is_long ? jvm_numbers_signed(&numbers) : entry % (1U << SHORT_LINE_BITS);
        if (!numbers.has_failed)
            g_array_append_val(method->lines, line);
    }
}

/* All of these wait on a condition of the runtime's, so the native frames cannot tell. */
static enum wait_kind wait_kind_of(const char *class_name, const char *name)
{
    if (g_str_equal(class_name, "java/lang/Thread") && g_str_has_prefix(name, "sleep"))
        return WAIT_SLEEP;
    bool takes_lock =
        g_str_has_prefix(class_name, LOCKS "Reentrant")
            ? g_str_has_prefix(name, "lock") || g_str_equal(name, "tryLock")
            : g_str_equal(class_name, LOCKS "StampedLock") && g_str_has_prefix(name, "acquire");
    return takes_lock ? WAIT_LOCK : WAIT_UNKNOWN;
}

static struct jvm_method *read_method(const struct jvm *jvm, const struct trail *trail)
{
    g_autofree char *class_name = read_symbol(jvm, trail->class_name);
    g_autofree char *name = read_constant(jvm, trail->pool, body_field(jvm, trail, JVM_BODY_NAME));
    g_autofree char *signature =
        read_constant(jvm, trail->pool, body_field(jvm, trail, JVM_BODY_SIGNATURE));
    if (!class_name || !name || !signature || signature[0] != '(')
        return NULL;
    g_autofree char *file = read_constant(jvm, trail->pool,
                                          jvm->fields[JVM_POOL_FILE].size
                                              ? jvm_read(jvm, trail->pool, JVM_POOL_FILE)
                                              : jvm_read(jvm, trail->holder, JVM_CLASS_FILE));
    struct jvm_method method = {jvm_names_function(class_name, name),
                                file ? jvm_names_file(class_name, file) : NULL,
                                jvm_names_parameters(signature),
                                trail->body + jvm_offset(jvm, JVM_BODY_BYTES),
                                body_field(jvm, trail, JVM_BODY_CODE_SIZE),
                                wait_kind_of(class_name, name),
                                .checked = jvm->time,
                                .lines = g_array_new(false, true, sizeof(struct jvm_line))};
    g_array_set_size(method.lines, 1);
    read_lines(jvm, trail, &method);
    return g_memdup2(&method, sizeof(method));
}

static size_t bytes_of(const struct jvm_method *method)
{
    return 2 * sizeof(*method) + strlen(method->function) + strlen(method->parameters) +
           (method->file ? strlen(method->file) : 0) + method->lines->len * sizeof(struct jvm_line);
}

struct jvm_method *jvm_methods_find(JvmMethods *methods, uint64_t address)
{
    const struct jvm *jvm = methods->jvm;
    struct jvm_method *method = g_hash_table_lookup(methods->by_address, GSIZE_TO_POINTER(address));
    if (method && !jvm_is_due(jvm, &method->checked))
        return method;
    struct trail trail;
    uint64_t fingerprint = address % JVM_WORD ? 0 : follow(jvm, address, &trail);
    /* A process that has ended still has samples to be named. */
    if (method && (method->fingerprint == fingerprint ||
                   (!fingerprint && !jvm_read(jvm, 0, JVM_CALL_STUB_RETURN))))
        return method;

    g_hash_table_remove(methods->by_address, GSIZE_TO_POINTER(address));
    method = fingerprint && methods->bytes < MOST_BYTES ? read_method(jvm, &trail) : NULL;
    if (!method)
        return NULL;
    method->fingerprint = fingerprint;
    methods->bytes += bytes_of(method);
    g_ptr_array_add(methods->all, method);
    g_hash_table_insert(methods->by_address, GSIZE_TO_POINTER(address), method);
    return method;
}

/* The entries need not be in order. */
static struct jvm_line *line_at(const struct jvm_method *method, uint64_t index)
{
    struct jvm_line *lines = &g_array_index(method->lines, struct jvm_line, 0);
    struct jvm_line *best = lines;
    for (size_t i = 1; index < method->code_size && i < method->lines->len; i++)
        if (lines[i].index <= index && lines[i].index >= best->index)
            best = &lines[i];
    return best;
}

struct source_frame jvm_method_frame(const struct jvm_method *method, uint64_t index)
{
    return (struct source_frame){method->function, method->file, line_at(method, index)->number,
                                 line_at(method, 0)->number, .variant = method->parameters};
}

uint64_t jvm_method_place(struct jvm_method *method, Places *places, uint64_t index)
{
    struct jvm_line *line = line_at(method, index);
    if (!line->place) {
        struct source_frame frame = jvm_method_frame(method, index);
        line->place = places_word(places, &frame, 1);
    }
    return line->place;
}
