/* The address and the stacks of one of perf's samples, as a neutral event has them. */
#pragma once

#include "profiler/perf_data/perf_survey.h"

/* Room for the frames of one sample. A record holds no more than this. */
struct replay_frames {
    uint64_t kernel[UINT16_MAX / sizeof(uint64_t) + 1], user[UINT16_MAX / sizeof(uint64_t) + 1];
};

/* All but the period. `can_unwind` says that its registers are of our own architecture. */
struct event_sample replay_sample_translate(const struct perf_record *record,
                                            const PerfSurvey *survey, bool can_unwind,
                                            struct replay_frames *frames);
