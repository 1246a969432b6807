/*
 * libunwind, driven over copies: of a file's unwind tables, and of a thread's stack.
 *
 * It serves two ends. It lists a function's rows, from which rules are learned; and it applies the
 * rows that are too complex for a rule. unw_step() is never called, because it guesses when it
 * finds no row and does not say so.
 */
#pragma once

#include "unwind/eh_tables.h"
#include "unwind/rule.h"

typedef struct remote Remote;

Remote *remote_new(void);
void remote_free(Remote *remote);

/* Visits the rows of the function at `address` in order, as far as libunwind understands them. */
void remote_list_rows(Remote *remote, const struct eh_tables *tables, uint64_t address,
                      unw_reg_states_callback visit, void *context);

/* A complex rule refers to `row`. */
struct rule remote_learn_rule(Remote *remote, const struct eh_tables *tables, void *row);

/*
 * Applies a complex rule, leaving the caller's registers in `registers`. On failure, `missed` is
 * the address that could not be read, or 0.
 */
bool remote_apply_row(Remote *remote, const struct eh_tables *tables, void *row,
                      const struct stack_copy *stack, struct registers *registers,
                      uint64_t *missed);
