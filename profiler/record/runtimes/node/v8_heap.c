#include "profiler/record/runtimes/node/v8_heap.h"

enum {
    MAP_TYPE = 12,
    WEAK_BIT = 2,
    LARGEST_BYTE_ARRAY = 8 << 20,
    MOST_KEPT_BYTES = 48 << 20,
    BYTES_FOR_EACH_ENTRY = 64,
};

/* A code's first member is its start. */
static int compare_starts(const void *one, const void *other)
{
    uint64_t first = *(const uint64_t *)one;
    uint64_t second = *(const uint64_t *)other;
    return (first > second) - (first < second);
}

void v8_heap_init(struct v8_heap *heap, const struct reader_host *host,
                  const struct v8_layout *layout)
{
    *heap = (struct v8_heap){host,
                             &host->memory,
                             *layout,
                             .kept = g_ptr_array_new_with_free_func(g_free),
                             .scripts = g_hash_table_new(NULL, NULL),
                             .functions = g_hash_table_new(NULL, NULL),
                             .bytecodes = g_hash_table_new(NULL, NULL),
                             .codes = g_tree_new(compare_starts)};
}

void v8_heap_clear(struct v8_heap *heap)
{
    g_hash_table_unref(heap->scripts);
    g_hash_table_unref(heap->functions);
    g_hash_table_unref(heap->bytecodes);
    g_tree_unref(heap->codes);
    g_ptr_array_unref(heap->kept);
    pair_map_clear(&heap->types);
    pair_map_clear(&heap->places);
    pair_map_clear(&heap->notes);
}

void v8_heap_begin(struct v8_heap *heap, uint64_t time)
{
    size_t entries = heap->kept->len + heap->types.count + heap->places.count + heap->notes.count;
    if (heap->kept_bytes + entries * BYTES_FOR_EACH_ENTRY > MOST_KEPT_BYTES) {
        struct v8_heap old = *heap;
        v8_heap_clear(&old);
        v8_heap_init(heap, old.host, &old.layout);
    }
    heap->time = time;
}

void *v8_heap_keep(struct v8_heap *heap, size_t size)
{
    if (heap->kept_bytes + size > 2 * (size_t)MOST_KEPT_BYTES)
        return NULL;
    void *block = g_malloc0(MAX(size, 1));
    heap->kept_bytes += size;
    g_ptr_array_add(heap->kept, block);
    return block;
}

const char *v8_heap_keep_text(struct v8_heap *heap, char *text)
{
    char *kept = text ? v8_heap_keep(heap, strlen(text) + 1) : NULL;
    if (kept)
        memcpy(kept, text, strlen(text) + 1);
    g_free(text);
    return kept;
}

static uint32_t read_type(const struct v8_heap *heap, uint64_t map)
{
    return (uint32_t)memory_number(heap->memory, map - 1 + MAP_TYPE, sizeof(uint16_t));
}

/* The maps of the types that matter here are read-only, and never move. */
uint32_t v8_type_of_map(struct v8_heap *heap, uint64_t map)
{
    if (!v8_is_object(map))
        return V8_NO_TYPE;
    uint32_t known = pair_map_get(&heap->types, map, 0);
    if (known)
        return known - 1;
    uint64_t map_of_maps = v8_field(heap, map, 0);
    if (!v8_is_object(map_of_maps) || read_type(heap, map_of_maps) != heap->layout.map_type)
        return V8_NO_TYPE;
    uint32_t type = read_type(heap, map);
    *pair_map_slot(&heap->types, map, 0) = type + 1;
    return type;
}

uint32_t v8_type(struct v8_heap *heap, uint64_t object)
{
    return v8_type_of_map(heap, v8_field(heap, object, 0));
}

uint32_t v8_read_head(struct v8_heap *heap, uint64_t object, uint64_t *words, size_t size)
{
    /* An object may be shorter than that, and the last in its mapping. */
    memset(words, 0, size);
    if (v8_is_object(object))
        heap->memory->read(heap->memory->context, object - 1, words, size);
    return v8_type_of_map(heap, words[0]);
}

struct v8_bytes v8_read_bytes(struct v8_heap *heap, uint64_t array)
{
    uint64_t head[2];
    uint32_t type = v8_read_head(heap, array, head, sizeof(head));
    size_t size = v8_integer(head[1]);
    if (!type || (type != heap->layout.bytes_type && type != heap->layout.trusted_bytes_type) ||
        size > LARGEST_BYTE_ARRAY)
        return (struct v8_bytes){0};
    uint8_t *bytes = v8_heap_keep(heap, size);
    return bytes && memory_read(heap->memory, array - 1 + V8_ARRAY_CONTENTS, bytes, size)
               ? (struct v8_bytes){bytes, size}
               : (struct v8_bytes){0};
}

uint64_t v8_element(const struct v8_heap *heap, uint64_t array, uint32_t index)
{
    return index < v8_integer(v8_field(heap, array, V8_ARRAY_LENGTH))
               ? v8_field(heap, array, V8_ARRAY_CONTENTS + (uint64_t)index * V8_WORD) &
                     ~(uint64_t)WEAK_BIT
               : 0;
}
