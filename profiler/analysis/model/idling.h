/* Tells threads that have nothing to do from those that are held up. */
#pragma once

#include "profiler/analysis/model/profile.h"

/*
 * For each thread, whether it only idles: it hardly runs, is seldom woken, and waits for no lock
 * and no disk. The caller frees it.
 */
bool *idling_threads(const Profile *profile);

/* Whether it waits for a lock, has done so for long, and was not woken by the end. */
bool idling_is_stuck(const Profile *profile, const struct stint *stint);
