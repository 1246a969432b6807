/*
 * libunwind, driven over copies: of a file's unwind tables, and of a thread's stack.
 *
 * It serves two ends. It finds an address's row, from which a rule is learned; and it applies the
 * rows that are too complex for a rule. unw_step() is never called, because it guesses when it
 * finds no row and does not say so.
 */
#pragma once

#include <libunwind.h>

#include "unwind/rule.h"

/* Bytes of a file, at their link-time address. */
struct eh_region {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
};

struct eh_tables {
    struct eh_region header, frames; /* .eh_frame_hdr and .eh_frame */
    uint64_t index_address;          /* the sorted table inside the header */
    size_t index_bytes;
};

/* Reads a word of the tables, with zeros for what lies behind their end. */
bool eh_tables_read(const struct eh_tables *tables, uint64_t address, uint64_t *value);

/* libunwind's search for the FDE of `address`, in tables that are loaded `bias` higher. */
int eh_tables_search(const struct eh_tables *tables, uint64_t bias, unw_addr_space_t space,
                     uint64_t address, unw_proc_info_t *info, int need_unwind_info, void *argument);

typedef struct remote Remote;

Remote *remote_new(void);
void remote_free(Remote *remote);

/* False if libunwind has no row for the address. The caller frees `rule->row`. */
bool remote_learn_rule(Remote *remote, const struct eh_tables *tables, uint64_t address,
                       struct rule *rule);

/*
 * Applies a complex rule, leaving the caller's registers in `registers`. On failure, `missed` is
 * the address that could not be read, or 0.
 */
bool remote_apply_row(Remote *remote, const struct eh_tables *tables, void *row,
                      const struct stack_copy *stack, struct registers *registers,
                      uint64_t *missed);
