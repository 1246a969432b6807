/*
 * Process names after damage to a trace.
 *
 * A lost record may have been an exec, so the name of each running process is in doubt until a
 * later record restates it. Unless that confirms it, what the process did meanwhile gets no name.
 */
#pragma once

#include "profiler/analysis/model/profile.h"

typedef struct name_doubts NameDoubts;

NameDoubts *name_doubts_new(void);
void name_doubts_free(NameDoubts *doubts);

void name_doubts_raise(NameDoubts *doubts, uint32_t process, uint64_t time);
void name_doubts_settle(NameDoubts *doubts, uint32_t process, uint64_t time, bool is_confirmed);

/* Takes the unconfirmed names from samples, stints and faults. */
void name_doubts_apply(const NameDoubts *doubts, Profile *profile);
