/*
 * The kernel's records in the order of their times.
 *
 * perf stores the rings of the CPUs one after another, a round at a time. The survey knows the
 * earliest time that is still to come behind any stretch of the file, so a record waits here only
 * until that is no earlier than its own. This also holds for old files, which mark no rounds.
 */
#pragma once

#include "profiler/perf_data/perf_survey.h"

typedef struct perf_order PerfOrder;

PerfOrder *perf_order_new(const PerfFile *file, const PerfSurvey *survey);
void perf_order_free(PerfOrder *order);

/*
 * The initial records come first, with time 0. One without a time follows the record that stood
 * before it. False at the end, and on an error. The record lasts until the next call.
 */
bool perf_order_next(PerfOrder *order, struct perf_record *record, GError **error);
