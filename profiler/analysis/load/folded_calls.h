/* Folded functions go by the list of all their names, but where the caller says which it means. */
#pragma once

#include "profiler/analysis/model/profile.h"

typedef struct folded_calls FoldedCalls;

FoldedCalls *folded_calls_new(void);
void folded_calls_free(FoldedCalls *calls);

/* `fold` is that list, interned. */
void folded_calls_add(FoldedCalls *calls, uint32_t location, const char *fold, uint32_t function);

/* Every location must have its frames. */
void folded_calls_settle(const FoldedCalls *calls, Profile *profile);
