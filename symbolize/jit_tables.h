/*
 * Where a jitdump has the unwind tables for an address at a given time.
 *
 * The recorder itself asks, so each update reads only so much, and only positions in the file are
 * kept. When there are too many, all are forgotten.
 */
#pragma once

#include "symbolize/jit_dump.h"

struct jit_function {
    uint64_t time, address, size;
    struct jit_extent code, tables;
};

/* An .eh_frame and then its .eh_frame_hdr, which belong at the next multiple of 8 behind the code.
 */
struct jit_eh_frame {
    uint8_t *bytes;
    size_t size, header_size;
};

typedef struct jit_tables JitTables;

JitTables *jit_tables_new(void);
void jit_tables_free(JitTables *tables);

/* Reads some of what is new. */
void jit_tables_update(JitTables *tables, int fd);

/* Whether it has read a record from after `time`. If not, the runtime may still hold some back. */
bool jit_tables_have_reached(const JitTables *tables, uint64_t time);

/* The code that was there at that time, until the next update. NULL if it has no tables. */
const struct jit_function *jit_tables_find(const JitTables *tables, uint64_t address,
                                           uint64_t time);

/* `bytes` is the caller's to free, and NULL if the record is damaged or too large. */
struct jit_eh_frame jit_tables_read(int fd, const struct jit_function *function);
