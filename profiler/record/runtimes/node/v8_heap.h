/*
 * The objects of one process's V8, and what has been learnt of them.
 *
 * An object goes by its tagged pointer, which is its address plus 1. The collector moves objects
 * and uses their memory again, so what is kept under an address holds only for a time
 * (v8_tenure.h).
 */
#pragma once

#include "base/pair_map.h"
#include "profiler/record/runtimes/node/v8_layout.h"

enum {
    V8_WORD = 8,
    V8_ARRAY_LENGTH = 8,
    V8_ARRAY_CONTENTS = 16,
    V8_NO_TYPE = 1 << 16,
};

struct v8_heap {
    const struct reader_host *host;
    const struct memory *memory;
    struct v8_layout layout;
    uint64_t time; /* of the sample at hand */

    /* All of these last until v8_heap_begin() makes room. */
    GPtrArray *kept;
    size_t kept_bytes;
    GHashTable *scripts, *functions, *bytecodes;
    GTree *codes;
    struct pair_map types;  /* by map: the type plus 1 */
    struct pair_map places; /* by kept code or bytecode, and offset */
    struct pair_map notes;  /* by address and enum v8_note */
};

enum v8_note {
    V8_NOTE_INTERPRETER, /* of a return address */
    V8_NOTE_HAS_FRAME,   /* of a return address */
    V8_NOTE_WASM,        /* of a page */
    V8_NOTE_NO_CODE,     /* of a page: when it was searched in vain */
};

struct v8_bytes {
    const uint8_t *bytes;
    size_t size;
};

void v8_heap_init(struct v8_heap *heap, const struct reader_host *host,
                  const struct v8_layout *layout);
void v8_heap_clear(struct v8_heap *heap);

/* Starts the work on a sample, and forgets everything if too much has been kept. */
void v8_heap_begin(struct v8_heap *heap, uint64_t time);

/* Zeroed memory that lasts as the caches do. NULL if one sample has asked for far too much. */
void *v8_heap_keep(struct v8_heap *heap, size_t size);
/* Frees `text`, which may be NULL. */
const char *v8_heap_keep_text(struct v8_heap *heap, char *text);

uint32_t v8_type_of_map(struct v8_heap *heap, uint64_t map);
uint32_t v8_type(struct v8_heap *heap, uint64_t object);

/* Reads the first words of an object, and gives its type. */
uint32_t v8_read_head(struct v8_heap *heap, uint64_t object, uint64_t *words, size_t size);

/* A kept copy of a byte array. Its bytes are NULL if the object is none. */
struct v8_bytes v8_read_bytes(struct v8_heap *heap, uint64_t array);

/* An element of an array of objects, as a strong pointer. 0 if it has no such element. */
uint64_t v8_element(const struct v8_heap *heap, uint64_t array, uint32_t index);

static inline bool v8_is_object(uint64_t word)
{
    return word % V8_WORD == 1 && word >> 56 == 0 && word >> 12 != 0;
}

static inline bool v8_is_integer(uint64_t word)
{
    return (uint32_t)word == 0;
}

static inline uint32_t v8_integer(uint64_t word)
{
    return (uint32_t)(word >> 32);
}

static inline uint64_t v8_field(const struct v8_heap *heap, uint64_t object, uint64_t offset)
{
    return v8_is_object(object) ? memory_word(heap->memory, object - 1 + offset) : 0;
}
