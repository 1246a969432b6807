/* The counts of a hybrid CPU, with a column for each type of core. */
#pragma once

#include "profiler/analysis/model/profile.h"
#include "profiler/output/text/terminal.h"

/* Prints nothing for any other CPU. */
void text_core_types_print(const struct terminal *terminal, const Profile *profile);
