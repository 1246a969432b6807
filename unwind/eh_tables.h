/* A copy of one file's .eh_frame and of its index in .eh_frame_hdr, at their link-time addresses.
 */
#pragma once

#include <libunwind.h>
#include <stdbool.h>

/* Twenty times those of a large compiler. A sparse or compressed file can claim any size. */
#define MOST_TABLE_BYTES (UINT64_C(128) << 20)

struct eh_region {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
};

struct eh_tables {
    struct eh_region header, frames;
    size_t function_count; /* in the index */
};

/* False unless the index is of a kind that libunwind can search. `frames` is where .eh_frame is. */
bool eh_tables_set_header(struct eh_tables *tables, struct eh_region header, uint64_t *frames);

/* Reads a word of the tables, with zeros for what lies behind their end. */
bool eh_tables_read(const struct eh_tables *tables, uint64_t address, uint64_t *value);

/* The last function that starts at or before `address`, which may also end before it. */
bool eh_tables_function_start(const struct eh_tables *tables, uint64_t address, uint64_t *start);

/* libunwind's search for the FDE of `address`, in tables that are loaded `bias` higher. */
int eh_tables_search(const struct eh_tables *tables, uint64_t bias, unw_addr_space_t space,
                     uint64_t address, unw_proc_info_t *info, int need_unwind_info, void *argument);
