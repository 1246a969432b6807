/*
 * Folds an interpreter's own frames away, in the stacks that have the functions which it runs.
 * Their time then counts for the nearest of those functions.
 */
#pragma once

#include "profiler/analysis/model/profile.h"

void interpreter_frames_fold(Profile *profile);
