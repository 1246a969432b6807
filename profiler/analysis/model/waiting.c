#include "profiler/analysis/model/waiting.h"

const char *waiting_kind_name(enum wait_kind kind)
{
    static const char *const names[WAIT_KIND_COUNT] = {
        [WAIT_UNKNOWN] = "unknown",     [WAIT_FUTEX] = "unknown", [WAIT_LOCK] = "lock",
        [WAIT_CONDITION] = "condition", [WAIT_SLEEP] = "sleep",   [WAIT_DISK] = "disk",
        [WAIT_PIPE] = "pipe or socket", [WAIT_CHILD] = "child",   [WAIT_FAULT] = "page fault",
        [WAIT_OTHER] = "other"};
    return names[kind];
}
