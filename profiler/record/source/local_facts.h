/* What any source on this machine knows before it is open. That is all that `stat` needs. */
#pragma once

#include "profiler/record/source/event_source.h"

struct event_source_facts local_facts_of(const PmuPlan *plan);
