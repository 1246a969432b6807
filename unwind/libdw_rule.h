/* Learns rules from libdw, for the code whose tables libunwind cannot search or read. */
#pragma once

#include <elfutils/libdw.h>

#include "unwind/rule.h"

/*
 * False if there is none, or it needs more than a formula can say. A formula in the rule is the
 * caller's to free. What libdw keeps on the way is taken off `bytes_left`, and it gets no more.
 */
bool libdw_rule_learn(Dwarf_CFI *cfi, uint64_t address, bool is_narrow, uint64_t *bytes_left,
                      struct rule *rule);
