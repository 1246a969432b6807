/* Frame rules from libdw, for the addresses at which libunwind finds none. */
#pragma once

#include <elfutils/libdw.h>

#include "unwind/rule.h"

/*
 * False if the address has no unwind information, or needs more than a simple rule or than
 * `bytes_left` of memory. What the heap has grown by is taken off that.
 */
bool libdw_rule_learn(Dwarf_CFI *cfi, uint64_t address, uint64_t *bytes_left, struct rule *rule);
