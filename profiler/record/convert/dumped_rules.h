/*
 * The frame rules that runtimes give in their jitdumps.
 *
 * A dump can be made to be slow to read, so that work gets only a share of the recorder's time.
 * Beyond it, frames have no rule.
 */
#pragma once

#include "profiler/record/convert/code_pages.h"
#include "unwind/rule.h"

typedef struct dumped_rules DumpedRules;

/* `pages` must outlive the result. */
DumpedRules *dumped_rules_new(CodePages *pages);
void dumped_rules_free(DumpedRules *rules);

/* For the code that was there at that moment, or NULL. It lasts until the next call. */
const struct rule *dumped_rules_find(DumpedRules *rules, const struct code_moment *moment,
                                     uint64_t address);
