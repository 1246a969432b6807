/* What a Go program keeps for its own tracebacks, even when stripped: .gopclntab. */
#pragma once

#include <gelf.h>
#include <stdbool.h>

#include "binary/span.h"

typedef struct go_table GoTable;

struct go_function {
    uint64_t entry;
    const char *name;
    bool is_top;    /* of a stack */
    bool writes_sp; /* in ways that the table does not follow */
    struct span record;
    uint64_t end; /* only from go_table_function() */
};

struct go_frame {
    const char *function, *file; /* either may be NULL */
    uint32_t line,
        start_line; /* 0 if unknown. Before Go 1.20, the start is that of the first instruction */
};

/* NULL unless Go 1.18 or later has built the file. `elf` must outlive the table. */
GoTable *go_table_open(Elf *elf);
void go_table_free(GoTable *table);

bool go_table_function(const GoTable *table, uint64_t address, struct go_function *function);

/* How far SP has moved since the function was entered, or -1. */
int32_t go_table_frame_size(const GoTable *table, const struct go_function *function,
                            uint64_t address);

/* Fills in the frames at an address, the innermost inlined one first, and returns their number. */
size_t go_table_frames(GoTable *table, const struct go_function *function, uint64_t address,
                       struct go_frame *frames, size_t room);
