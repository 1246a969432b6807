/* Where one HotSpot process keeps what the reader needs, and how to read such a field. */
#pragma once

#include "profiler/record/runtimes/jvm/jvm_tables.h"

enum jvm_key {
    JVM_CALL_STUB_RETURN,
    JVM_HEAPS,
    JVM_ARRAY_LENGTH,
    JVM_ARRAY_DATA,
    JVM_HEAP_MEMORY,
    JVM_HEAP_MAP,
    JVM_HEAP_SHIFT,
    JVM_SPACE_START,
    JVM_SPACE_END,
    JVM_BLOCK_BYTES,
    JVM_BLOCK_IS_USED,
    JVM_BLOB_NAME,
    JVM_BLOB_SIZE,
    JVM_BLOB_FRAME_WORDS,
    JVM_BLOB_FRAME_COMPLETE,
    JVM_BLOB_CODE,
    JVM_BLOB_DATA,
    JVM_BLOB_MUTABLE_DATA,
    JVM_BLOB_RELOCATION_SIZE,
    JVM_NMETHOD_METHOD,
    JVM_NMETHOD_ID,
    JVM_NMETHOD_OSR_ENTRY,
    JVM_NMETHOD_STUBS,
    JVM_NMETHOD_DEOPT,
    JVM_NMETHOD_HANDLE_DEOPT,
    JVM_NMETHOD_ORIGINAL_PC,
    JVM_NMETHOD_METADATA,
    JVM_NMETHOD_IMMUTABLE_DATA,
    JVM_NMETHOD_POINTS,
    JVM_NMETHOD_POINTS_END,
    JVM_NMETHOD_SCOPES,
    JVM_POINT_BYTES,
    JVM_POINT_PC,
    JVM_POINT_SCOPE,
    JVM_INTERPRETER,
    JVM_QUEUE_START,
    JVM_QUEUE_END,
    JVM_CODELET_SIZE,
    JVM_CODELET_NAME,
    JVM_METHOD_BODY,
    JVM_BODY_BYTES,
    JVM_BODY_POOL,
    JVM_BODY_WORDS,
    JVM_BODY_FLAGS,
    JVM_BODY_CODE_SIZE,
    JVM_BODY_NAME,
    JVM_BODY_SIGNATURE,
    JVM_POOL_BYTES,
    JVM_POOL_CLASS,
    JVM_POOL_FILE,
    JVM_CLASS_FILE,
    JVM_CLASS_NAME,
    JVM_SYMBOL_LENGTH,
    JVM_SYMBOL_TEXT,
    JVM_THREADS,
    JVM_THREADS_LENGTH,
    JVM_THREADS_DATA,
    JVM_THREAD_MONITOR,
    JVM_THREAD_STACK_END,
    JVM_THREAD_STACK_SIZE,
    JVM_FLAGS,
    JVM_FLAG_COUNT,
    JVM_FLAG_BYTES,
    JVM_FLAG_NAME,
    JVM_FLAG_VALUE,
    JVM_KEY_COUNT,
};

/* The versions in which something changed that the tables do not declare. */
enum {
    JVM_NUMBERS_WITHOUT_ZEROS = 20,
    JVM_OFFSETS_IN_BLOBS = 23,
    JVM_METADATA_APART = 25,
};

enum {
    JVM_WORD = 8,
    JVM_HEAD_BYTES = 512,
};

/* A process. */
struct jvm {
    const struct memory *memory;
    Places *places;
    unsigned version;
    struct jvm_field fields[JVM_KEY_COUNT];
    uint64_t call_stub_return;
    bool describes_all_code; /* else compiled code has scopes only at its calls and polls */
    uint64_t time;           /* of the sample at hand */
};

/* False without a problem while the runtime is starting. */
bool jvm_layout_read(struct jvm *jvm, const struct reader_host *host, char **problem);

/* The field of the structure at `base`, which is 0 for a static one. 0 if it cannot be read. */
uint64_t jvm_read(const struct jvm *jvm, uint64_t base, enum jvm_key key);

/* The same from a copy of the structure's start. */
uint64_t jvm_field(const struct jvm *jvm, const uint8_t *copy, size_t size, enum jvm_key key);

static inline uint64_t jvm_offset(const struct jvm *jvm, enum jvm_key key)
{
    return jvm->fields[key].at;
}

/* Whether what was checked at `*checked` must be checked again. If so, it counts as checked now. */
bool jvm_is_due(const struct jvm *jvm, uint64_t *checked);
