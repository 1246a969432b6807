#include "profiler/record/runtimes/node/v8_function.h"

#include "profiler/record/runtimes/node/v8_string.h"

enum {
    SHARED_WORDS = 8,
    SHARED_DATA = 1,
    INTERPRETER_DATA_BYTECODE = 8,
    SCOPE_LOCAL_COUNT = 24,
    MOST_LISTED_LOCALS = 74, /* the names of more are in one table */

    /* The words of a function's scope that follow its locals. */
    OWN_NAME = 0,
    INFERRED_NAME = 2,
    START = 3,
};

/* Empty if there is none, and NULL if it cannot be read. */
static char *read_name(struct v8_heap *heap, uint64_t name)
{
    if (v8_string_is(heap, name))
        return v8_string_text(heap, name);
    return v8_is_integer(name) || v8_type(heap, name) != V8_NO_TYPE ? g_strdup("") : NULL;
}

static char *read_scope(struct v8_heap *heap, uint64_t scope, uint32_t *start)
{
    const struct v8_version *version = &heap->layout.is;
    uint64_t locals = v8_integer(v8_field(heap, scope, SCOPE_LOCAL_COUNT));
    uint64_t local_words = locals + (locals > MOST_LISTED_LOCALS ? 1 : locals);
    uint64_t words[START + 1];
    if (!memory_read(heap->memory, scope - 1 + version->scope_locals + local_words * V8_WORD, words,
                     sizeof(words) - (version->scope_start ? V8_WORD : 0)))
        return NULL;
    uint64_t position =
        version->scope_start ? v8_field(heap, scope, version->scope_start) : words[START];
    if (!v8_is_integer(position))
        return NULL;
    *start = v8_integer(position);

    char *name = read_name(heap, words[OWN_NAME]);
    if (name && !*name) {
        g_free(name);
        name = read_name(heap, words[INFERRED_NAME]);
    }
    if (name && !*name) {
        g_free(name);
        /* Node wraps each CommonJS module in a function that has no head in the source. */
        name = g_strdup((int32_t)*start <= 0 ? "<module>" : "<anonymous>");
    }
    return name;
}

static struct v8_function *read_function(struct v8_heap *heap, uint64_t object, uint64_t scope,
                                         const struct v8_script *script)
{
    if (v8_type(heap, scope) != heap->layout.scope_type)
        return NULL;
    /* Behind its flags, a function has its number in the script. */
    bool is_whole_script = v8_integer(v8_field(heap, object, heap->layout.shared_flags)) == 0;
    uint32_t start = 0;
    const char *name =
        is_whole_script ? "<module>" : v8_heap_keep_text(heap, read_scope(heap, scope, &start));
    uint32_t line = v8_script_line(script, (int32_t)start < 0 ? 0 : start);
    /* One file often has several methods or inner functions of one name. */
    uint32_t column = v8_script_crowded_column(script, (int32_t)start < 0 ? 0 : start);
    const char *variant = v8_heap_keep_text(heap, column ? g_strdup_printf(":%u:%u", line, column)
                                                         : g_strdup_printf(":%u", line));
    struct v8_function *function = name ? v8_heap_keep(heap, sizeof(*function)) : NULL;
    if (!function)
        return NULL;
    const struct v8_function *before =
        g_hash_table_lookup(heap->functions, GSIZE_TO_POINTER(object));
    *function = (struct v8_function){
        name,  g_str_equal(name, "<module>") ? NULL : variant,        script, line, object,
        scope, v8_tenure_begin(heap, before ? &before->tenure : NULL)};
    g_hash_table_insert(heap->functions, GSIZE_TO_POINTER(object), function);
    return function;
}

static const struct v8_function *check_function(struct v8_heap *heap, uint64_t object)
{
    const struct v8_layout *layout = &heap->layout;
    uint64_t head[SHARED_WORDS];
    if (v8_read_head(heap, object, head, sizeof(head)) != layout->shared_type)
        return NULL;
    const struct v8_script *script = v8_script_read(heap, head[layout->is.shared_script / V8_WORD]);
    uint64_t scope = head[layout->is.shared_scope / V8_WORD];
    struct v8_function *function = g_hash_table_lookup(heap->functions, GSIZE_TO_POINTER(object));
    if (!function || function->script != script || function->scope != scope)
        function = script ? read_function(heap, object, scope, script) : NULL;
    if (function) {
        v8_tenure_extend(heap, &function->tenure, 0);
        function->data = head[SHARED_DATA];
    }
    return function;
}

const struct v8_function *v8_function_read(struct v8_heap *heap, uint64_t object)
{
    const struct v8_function *known =
        g_hash_table_lookup(heap->functions, GSIZE_TO_POINTER(object));
    return known && v8_tenure_lasts(heap, &known->tenure, 0) ? known : check_function(heap, object);
}

/* A closure that has moved has lost its map, but keeps its other fields for a while. */
uint64_t v8_function_of_closure(struct v8_heap *heap, uint64_t closure)
{
    uint64_t object = v8_field(heap, closure, heap->layout.function_shared);
    return v8_type(heap, object) == heap->layout.shared_type ? object : 0;
}

bool v8_function_is_builtin(struct v8_heap *heap, uint64_t object)
{
    /* Only a compiled function of a script has a scope in the place of its name. */
    uint64_t scope = v8_field(heap, object, heap->layout.is.shared_scope);
    return v8_is_integer(scope) || v8_type(heap, scope) != heap->layout.scope_type ||
           v8_is_integer(v8_field(heap, object, (uint64_t)SHARED_DATA * V8_WORD));
}

uint64_t v8_bytecode_in(struct v8_heap *heap, uint64_t data)
{
    uint32_t type = v8_type(heap, data);
    if (type == heap->layout.code_type) {
        data = v8_field(heap, data, heap->layout.is.code_data);
        type = v8_type(heap, data);
    }
    return type == heap->layout.interpreter_data_type
               ? v8_field(heap, data, INTERPRETER_DATA_BYTECODE)
               : data;
}

static struct v8_bytecode *read_bytecode(struct v8_heap *heap, uint64_t object,
                                         const struct v8_function *function,
                                         const struct v8_bytecode *before)
{
    uint64_t head[V8_BYTECODE_WORDS];
    if (v8_read_head(heap, object, head, sizeof(head)) != heap->layout.bytecode_type)
        return NULL;
    struct v8_bytecode *bytecode = v8_heap_keep(heap, sizeof(*bytecode));
    if (!bytecode)
        return NULL;
    *bytecode = (struct v8_bytecode){
        function, object, v8_tenure_begin(heap, before ? &before->tenure : NULL),
        .length = v8_integer(head[V8_ARRAY_LENGTH / V8_WORD]),
        .positions = v8_read_bytes(heap, head[heap->layout.is.bytecode_positions / V8_WORD])};
    memcpy(bytecode->head, head, sizeof(head));
    g_hash_table_insert(heap->bytecodes, GSIZE_TO_POINTER(object), bytecode);
    return bytecode;
}

static bool runs(struct v8_heap *heap, const struct v8_function *function, uint64_t bytecode)
{
    return function &&
           (function->data == bytecode || v8_bytecode_in(heap, function->data) == bytecode);
}

const struct v8_bytecode *v8_bytecode_of_closure(struct v8_heap *heap, uint64_t bytecode,
                                                 uint64_t closure)
{
    const struct v8_function *owner =
        check_function(heap, v8_field(heap, closure, heap->layout.function_shared));
    struct v8_bytecode *known = g_hash_table_lookup(heap->bytecodes, GSIZE_TO_POINTER(bytecode));
    bool has_same_owner = known && known->function == owner;
    if (!(has_same_owner && known->owner_data == owner->data) && !runs(heap, owner, bytecode))
        return NULL;
    if (!has_same_owner && !(known = read_bytecode(heap, bytecode, owner, known)))
        return NULL;
    known->owner_data = owner->data;
    v8_tenure_extend(heap, &known->tenure, closure);
    return known;
}

static bool looks_unchanged(struct v8_heap *heap, const struct v8_bytecode *known)
{
    uint64_t head[V8_BYTECODE_WORDS];
    v8_read_head(heap, known->object, head, sizeof(head));
    return memcmp(head, known->head, sizeof(head)) == 0 &&
           check_function(heap, known->function->object) == known->function &&
           runs(heap, known->function, known->object);
}

const struct v8_bytecode *v8_bytecode_find(struct v8_heap *heap, uint64_t bytecode,
                                           uint64_t closure)
{
    const struct v8_bytecode *known =
        g_hash_table_lookup(heap->bytecodes, GSIZE_TO_POINTER(bytecode));
    if (known && v8_tenure_lasts(heap, &known->tenure, closure))
        return known;
    /* The closure comes first: a dead function may lie intact, and point to another's bytecode. */
    const struct v8_bytecode *found = v8_bytecode_of_closure(heap, bytecode, closure);
    return !found && known && looks_unchanged(heap, known) ? known : found;
}
