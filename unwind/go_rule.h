/* The rules of Go's functions, from the table that its runtime uses. */
#pragma once

#include "binary/go_table.h"
#include "unwind/rule.h"

/* False where the table has none. A formula in the rule is the caller's to free. */
bool go_rule_learn(const GoTable *table, uint64_t address, size_t word_bytes, struct rule *rule);
