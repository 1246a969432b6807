/* Whether a target looks like Python before it runs. That only chooses the default rate. */
#pragma once

#include "profiler/record/target/target.h"

bool python_target_is_likely(const struct target_options *options);
