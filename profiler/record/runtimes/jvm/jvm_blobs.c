#include "profiler/record/runtimes/jvm/jvm_blobs.h"

enum {
    MOST_HEAPS = 8,
    LARGEST_SHIFT = 16,
    FREE_SEGMENT = 0xff,
    MAP_WINDOW = 1024,
    MOST_MAP_WINDOWS = 256,
    MOST_FRAME_WORDS = 1 << 17,
};

struct heap {
    uint64_t start, end, map;
    unsigned shift;
};

struct jvm_blobs {
    const struct jvm *jvm;
    struct heap heaps[MOST_HEAPS];
    size_t heap_count;
    GHashTable *by_start;
    GPtrArray *all;
};

/* The header of a block of a heap, and the start of the blob behind it. */
struct head {
    const struct jvm *jvm;
    size_t block_bytes;
    uint8_t bytes[JVM_HEAD_BYTES];
};

JvmBlobs *jvm_blobs_new(const struct jvm *jvm)
{
    JvmBlobs *blobs = g_new(JvmBlobs, 1);
    *blobs = (JvmBlobs){jvm, .by_start = g_hash_table_new(NULL, NULL),
                        .all = g_ptr_array_new_with_free_func(g_free)};
    uint64_t array = jvm_read(jvm, 0, JVM_HEAPS);
    uint64_t count = jvm_read(jvm, array, JVM_ARRAY_LENGTH);
    uint64_t data = jvm_read(jvm, array, JVM_ARRAY_DATA);
    for (size_t i = 0; i < MIN(count, MOST_HEAPS); i++) {
        uint64_t heap = memory_word(jvm->memory, data + i * JVM_WORD);
        uint64_t space = heap + jvm_offset(jvm, JVM_HEAP_MEMORY);
        uint64_t shift = jvm_read(jvm, heap, JVM_HEAP_SHIFT);
        blobs->heaps[blobs->heap_count++] = (struct heap){
            jvm_read(jvm, space, JVM_SPACE_START), jvm_read(jvm, space, JVM_SPACE_END),
            jvm_read(jvm, heap + jvm_offset(jvm, JVM_HEAP_MAP), JVM_SPACE_START),
            (unsigned)MIN(shift, LARGEST_SHIFT)};
    }
    return blobs;
}

void jvm_blobs_free(JvmBlobs *blobs)
{
    g_hash_table_unref(blobs->by_start);
    g_ptr_array_unref(blobs->all);
    g_free(blobs);
}

size_t jvm_blobs_count(const JvmBlobs *blobs)
{
    return blobs->all->len;
}

static const struct heap *heap_of(const JvmBlobs *blobs, uint64_t address)
{
    for (size_t i = 0; i < blobs->heap_count; i++)
        if (address >= blobs->heaps[i].start && address < blobs->heaps[i].end)
            return &blobs->heaps[i];
    return NULL;
}

bool jvm_blobs_cover(const JvmBlobs *blobs, uint64_t address)
{
    return heap_of(blobs, address);
}

/* A heap's map has a byte for each segment, which says how far to go back. 0 starts a block. */
static uint64_t blob_start(const struct jvm *jvm, const struct heap *heap, uint64_t address)
{
    uint64_t segment = (address - heap->start) >> heap->shift;
    for (size_t i = 0; i < MOST_MAP_WINDOWS; i++) {
        uint8_t window[MAP_WINDOW];
        uint64_t first = segment - MIN(segment, MAP_WINDOW - 1);
        if (!memory_read(jvm->memory, heap->map + first, window, segment - first + 1))
            return 0;
        while (segment >= first) {
            uint8_t back = window[segment - first];
            if (back == 0)
                return heap->start + (segment << heap->shift) + jvm_offset(jvm, JVM_BLOCK_BYTES);
            if (back == FREE_SEGMENT || back > segment)
                return 0;
            segment -= back;
        }
    }
    return 0;
}

/* A small blob may end with the heap's memory. */
static bool read_head(const struct jvm *jvm, uint64_t start, struct head *head)
{
    *head = (struct head){jvm, MIN(jvm_offset(jvm, JVM_BLOCK_BYTES), sizeof(head->bytes))};
    return jvm->memory->read(jvm->memory->context, start - head->block_bytes, head->bytes,
                             sizeof(head->bytes)) > 0;
}

static uint64_t field(const struct head *head, enum jvm_key key)
{
    return jvm_field(head->jvm, head->bytes + head->block_bytes,
                     sizeof(head->bytes) - head->block_bytes, key);
}

/* A block that is free has no identity. */
static void identify(const struct head *head, enum jvm_blob_kind kind, uint64_t identity[3])
{
    bool is_used = jvm_field(head->jvm, head->bytes, head->block_bytes, JVM_BLOCK_IS_USED);
    identity[0] = is_used ? field(head, JVM_BLOB_NAME) : 0;
    identity[1] = field(head, JVM_BLOB_SIZE);
    identity[2] = kind == JVM_BLOB_METHOD ? field(head, JVM_NMETHOD_ID) : 0;
}

static enum jvm_blob_kind kind_of(const char *name)
{
    if (g_str_equal(name, "nmethod") || g_str_equal(name, "native nmethod"))
        return JVM_BLOB_METHOD;
    if (g_str_equal(name, "Interpreter"))
        return JVM_BLOB_INTERPRETER;
    return g_str_has_suffix(name, " adapters") ? JVM_BLOB_ADAPTER : JVM_BLOB_STUB;
}

/* `origin` is what the fields count from that once were addresses. */
static void describe_method(const struct head *head, uint64_t origin, struct jvm_blob *blob)
{
    unsigned version = head->jvm->version;
    uint64_t tables = origin ? field(head, JVM_NMETHOD_IMMUTABLE_DATA) : blob->start;
    blob->method = field(head, JVM_NMETHOD_METHOD);
    blob->osr_entry = field(head, JVM_NMETHOD_OSR_ENTRY);
    blob->stubs = blob->start + field(head, JVM_NMETHOD_STUBS);
    blob->deopt_handlers[0] = origin + field(head, JVM_NMETHOD_DEOPT);
    blob->deopt_handlers[1] = origin + field(head, JVM_NMETHOD_HANDLE_DEOPT);
    blob->original_pc_slot = field(head, JVM_NMETHOD_ORIGINAL_PC);
    blob->points = tables + field(head, JVM_NMETHOD_POINTS);
    blob->points_end = tables + field(head, JVM_NMETHOD_POINTS_END);
    blob->scopes = (origin ? tables : 0) + field(head, JVM_NMETHOD_SCOPES);
    if (version >= JVM_METADATA_APART)
        blob->metadata = field(head, JVM_BLOB_MUTABLE_DATA) + field(head, JVM_BLOB_RELOCATION_SIZE);
    else
        blob->metadata = blob->start + (origin ? field(head, JVM_BLOB_DATA) : 0) +
                         field(head, JVM_NMETHOD_METADATA);
}

static struct jvm_blob *read_blob(const struct jvm *jvm, uint64_t start)
{
    struct head head;
    struct jvm_blob blob = {.start = start, .checked = jvm->time};
    if (!read_head(jvm, start, &head))
        return NULL;
    jvm_tables_string(jvm->memory, field(&head, JVM_BLOB_NAME), blob.name);
    blob.kind = kind_of(blob.name);
    identify(&head, blob.kind, blob.identity);
    if (!blob.identity[0] || !blob.name[0])
        return NULL;

    uint64_t origin = jvm->version >= JVM_OFFSETS_IN_BLOBS ? start : 0;
    uint64_t frame_words = field(&head, JVM_BLOB_FRAME_WORDS);
    blob.code = origin + field(&head, JVM_BLOB_CODE);
    blob.end = start + field(&head, JVM_BLOB_SIZE);
    blob.frame_bytes =
        frame_words > 1 && frame_words < MOST_FRAME_WORDS ? frame_words * JVM_WORD : 0;
    blob.frame_complete = blob.code + (uint64_t)(int16_t)field(&head, JVM_BLOB_FRAME_COMPLETE);
    if (blob.kind == JVM_BLOB_METHOD)
        describe_method(&head, origin, &blob);
    return g_memdup2(&blob, sizeof(blob));
}

bool jvm_blobs_is_current(JvmBlobs *blobs, struct jvm_blob *blob)
{
    struct head head;
    /* A process that has ended cannot be read, but still has samples to be named. */
    if (!blob->is_gone && jvm_is_due(blobs->jvm, &blob->checked) &&
        read_head(blobs->jvm, blob->start, &head)) {
        uint64_t identity[G_N_ELEMENTS(blob->identity)];
        identify(&head, blob->kind, identity);
        blob->is_gone = memcmp(identity, blob->identity, sizeof(identity)) != 0;
    }
    return !blob->is_gone;
}

struct jvm_blob *jvm_blobs_find(JvmBlobs *blobs, uint64_t address)
{
    const struct heap *heap = heap_of(blobs, address);
    uint64_t start = heap ? blob_start(blobs->jvm, heap, address) : 0;
    struct jvm_blob *blob = g_hash_table_lookup(blobs->by_start, GSIZE_TO_POINTER(start));
    if (!blob || !jvm_blobs_is_current(blobs, blob)) {
        blob = start ? read_blob(blobs->jvm, start) : NULL;
        if (!blob)
            return NULL;
        g_ptr_array_add(blobs->all, blob);
        g_hash_table_insert(blobs->by_start, GSIZE_TO_POINTER(start), blob);
    }
    return address >= blob->code && address < blob->end ? blob : NULL;
}
