/* Frame rules from libdw, for the addresses at which libunwind finds none. */
#pragma once

#include <elfutils/libdw.h>

#include "unwind/rule.h"

/* False if the address has no unwind information, or needs more than a simple rule. */
bool libdw_learn_rule(Dwarf_CFI *cfi, uint64_t address, struct rule *rule);
