/* Small charts, made of characters. */
#pragma once

#include "profiler/analysis/model/profile.h"
#include "profiler/analysis/query/table.h"
#include "profiler/output/text/terminal.h"

/* The usage view's first `limit` rows, each with its course over time. */
void text_charts_usage(const struct terminal *terminal, const Table *rows, size_t limit);

/* For the summary: how many CPUs were busy for how long. */
void text_charts_busy_cpus(const struct terminal *terminal, const Profile *profile);
