/* Gives the kernel's work for the recording a row of its own, under the code that set it off. */
#pragma once

#include "profiler/analysis/model/profile.h"

/* In each sample that was taken inside such work, one marker replaces the work's frames. */
void profiling_work_mark(Profile *profile);
