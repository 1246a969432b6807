#include "pmu/events/tracepoint.h"

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "pmu/settings.h"

static uint64_t number_after(const char *text, const char *label)
{
    const char *place = strstr(text, label);
    return place ? g_ascii_strtoull(place + strlen(label), NULL, 10) : 0;
}

struct pmu_waking pmu_waking_find(void)
{
    static const char *const mounts[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    if (!pmu_is_in_first_pid_namespace())
        return (struct pmu_waking){
            "the scheduler's thread ids are not those of this pid namespace"};

    for (size_t i = 0; i < G_N_ELEMENTS(mounts); i++) {
        g_autofree char *path = g_strconcat(mounts[i], "/events/sched/sched_waking/format", NULL);
        g_autofree char *format = pmu_setting_text(path);
        uint64_t offset = format ? number_after(format, " pid;\toffset:") : 0;
        if (offset)
            return (struct pmu_waking){NULL, number_after(format, "\nID: "), (uint16_t)offset};
    }
    bool closed = access("/sys/kernel/tracing/events", R_OK) < 0 && errno == EACCES;
    return (struct pmu_waking){closed ? "tracefs is closed to this user"
                                      : "tracefs is not mounted"};
}
