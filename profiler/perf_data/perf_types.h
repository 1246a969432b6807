/* The numbers of perf.data that linux/perf_event.h lacks: perf's own, and those of newer kernels.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

enum perf_own_record {
    PERF_DEFERRED_CHAIN = 22,
    PERF_OWN_ATTR = 64, /* perf makes up all from here on */
    PERF_OWN_TRACING_DATA = 66,
    PERF_OWN_BUILD_ID = 67,
    PERF_OWN_AUXTRACE = 71,
    PERF_OWN_THREAD_MAP = 73,
    PERF_OWN_STAT = 76,
    PERF_OWN_STAT_ROUND = 77,
    PERF_OWN_EVENT_UPDATE = 78,
    PERF_OWN_FEATURE = 80,
    PERF_OWN_COMPRESSED = 81,
    PERF_OWN_COMPRESSED_2 = 83,
};

enum perf_feature {
    PERF_FEATURE_BUILD_IDS = 2,
    PERF_FEATURE_HOST,
    PERF_FEATURE_KERNEL,
    PERF_FEATURE_VERSION,
    PERF_FEATURE_ARCHITECTURE,
    PERF_FEATURE_CPU_COUNT,
    PERF_FEATURE_CPU_NAME,
    PERF_FEATURE_CPU_ID,
    PERF_FEATURE_MEMORY,
    PERF_FEATURE_COMMAND_LINE,
    PERF_FEATURE_EVENT_NAMES,
    PERF_FEATURE_DIRECTORY = 24,
    PERF_FEATURE_CLOCK = 29,
    PERF_FEATURE_LIMIT = 256,
};

enum {
    PERF_HEADER_BYTES = 8, /* of a record */
    PERF_BUILD_ID_ROOM = 20,
    PERF_MISC_BUILD_ID_HAS_SIZE = 1 << 15,
    PERF_MISC_LOST_TO_A_FILTER = 1 << 15,
    PERF_READ_HAS_LOST = 1 << 4,
    PERF_BRANCHES_HAVE_INDEX = 1 << 17,
    PERF_BRANCHES_HAVE_COUNTERS = 1 << 19,
};

/* In a callchain: the next word is a cookie, which a later record with the user's part repeats. */
#define PERF_CHAIN_IS_DEFERRED ((uint64_t)-640)

/* The pid of the kernel's mappings, and of a recording of whole CPUs. */
#define PERF_NO_TASK UINT32_MAX
