/* Loading, the part that takes from Windows' header and records what ours state outright. */
#pragma once

#include "profiler/analysis/model/profile.h"

/* Whether such a record shows that the machine was at work. */
bool windows_trace_shows_activity(uint16_t hook);

/* The timer's period, the losses, and the end of the trace. */
void windows_trace_finish(Profile *profile);
