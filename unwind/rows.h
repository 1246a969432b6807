/*
 * The rules of a file's .eh_frame, as libunwind reads them.
 *
 * Finding a function's rows costs libunwind as much for one address as for all, so each function is
 * listed once. Most rows recur in many functions, and each distinct one becomes a rule once.
 */
#pragma once

#include "unwind/remote.h"

typedef struct rows Rows;

/* `tables` must outlive the result. */
Rows *rows_new(const struct eh_tables *tables);
void rows_free(Rows *rows);

/*
 * NULL if libunwind has no row for the address. The rule lasts as long as `rows`. `function_end`
 * is set with it.
 */
const struct rule *rows_rule(Rows *rows, Remote *remote, uint64_t address, uint64_t *function_end);
