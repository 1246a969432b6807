/* The names and lines of one process's code objects, each read once for as long as it lives. */
#pragma once

#include "profiler/record/runtimes/python/python_layout.h"

struct python_code {
    char *name, *file;
    uint64_t identity; /* a hash of those two and the first line */
    uint32_t first_line;
    bool is_shim; /* the interpreter's own, which no traceback shows */

    /* For those who walk the frames. */
    uint64_t last_glance; /* the last one that has its texts */
    uint32_t text_in_glance;

    uint64_t fingerprint, last_frame; /* hashes of its head, and of the frame of the last check */
    uint64_t first_read, last_read, last_check;
    uint64_t length, copies; /* in instructions; the address of the threads' copies of them */
    GBytes *lines;
    struct {
        uint32_t count, line; /* `count` is the index + 1 */
    } recent[32];
};

typedef struct python_codes PythonCodes;

PythonCodes *python_codes_new(const struct python_layout *layout, uint64_t code_type);
void python_codes_free(PythonCodes *codes);

/* What was at that address when it was last read, or NULL. */
struct python_code *python_codes_recall(const PythonCodes *codes, uint64_t address);

/*
 * What is there now, or NULL if that is no code object. It lasts until the next call. `frame` is a
 * hash of the frame that runs it.
 */
struct python_code *python_codes_read(PythonCodes *codes, const struct memory *memory,
                                      uint64_t address, uint64_t frame, uint64_t now);

/* The line of the instruction with that index. */
uint32_t python_code_line(struct python_code *code, int64_t index);

uint64_t python_hash(uint64_t hash, const void *bytes, size_t size);

/* A field among the first PYTHON_LARGEST_HEAD bytes of something. */
static inline uint64_t python_field(const uint8_t *head, uint32_t offset)
{
    uint64_t word;
    memcpy(&word, head + offset, sizeof(word));
    return word;
}
