/*
 * The records of a jitdump, read as the file grows. Those with lines and with unwind tables come
 * before the code that they describe, and are handed out with it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    JIT_LONGEST_NAME = 2048,
    JIT_LARGEST_CODE = 64 << 20,
};

/* A part of the file, which may reach beyond its end. The size is 0 if there is none. */
struct jit_extent {
    off_t start;
    uint32_t size;
};

struct jit_dump {
    off_t position;
    bool has_times, is_from_v8;
    struct jit_extent lines, tables; /* for the next code, without the records' headers */
};

enum jit_record_kind {
    JIT_RECORD_OTHER,
    JIT_RECORD_LOAD,
    JIT_RECORD_MOVE, /* of the code with that index, and without a name or extents */
};

struct jit_record {
    enum jit_record_kind kind;
    uint64_t time; /* CLOCK_MONOTONIC; 0 if the file gives none */
    uint64_t address, size, index;
    struct jit_extent code, lines, tables;
    char name[JIT_LONGEST_NAME + 1];
};

/* False if the file is no jitdump, or not yet. */
bool jit_dump_open(struct jit_dump *dump, int fd);

/* False at the end of what has been written. */
bool jit_dump_next(struct jit_dump *dump, int fd, struct jit_record *record);

/* The caller's to free. NULL unless all of it is there, and it has no more than `most_bytes`. */
uint8_t *jit_dump_read(int fd, struct jit_extent extent, size_t most_bytes);
