/* One-value files under /proc/sys and /sys. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define SETTING_PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define SETTING_MAX_SAMPLE_RATE "/proc/sys/kernel/perf_event_max_sample_rate"

/* Without surrounding white space, or NULL if it cannot be read. */
char *pmu_setting_text(const char *path);

int64_t pmu_setting_number(const char *path, int64_t if_unreadable);

/* If so, the kernel's thread ids are ours, and only an idle CPU has 0. */
bool pmu_is_in_first_pid_namespace(void);
