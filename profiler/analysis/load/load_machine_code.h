/* Code records: the machine code of hot functions. */
#pragma once

#include "profiler/analysis/model/profile.h"

/* `strings` has the trace's texts by their ids. */
void load_machine_code(Profile *profile, uint32_t module, GHashTable *strings,
                       const struct meta_code *record);
