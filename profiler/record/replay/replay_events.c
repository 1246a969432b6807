#include "profiler/record/replay/replay_events.h"

#include <inttypes.h>

#include "base/globs.h"
#include "pmu/events/generation.h"
#include "pmu/events/portable.h"

/* On a hybrid CPU, the upper half of a portable event's code says which PMU counts it. */
static struct pmu_encoding encoding_of(const struct perf_event_attr *attr)
{
    bool is_portable = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
    struct pmu_encoding encoding = {attr->type,
                                    is_portable ? (uint32_t)attr->config : attr->config};
    if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CPU_CLOCK)
        encoding.config = PERF_COUNT_SW_TASK_CLOCK;
    return encoding;
}

static char *invent_name(const struct perf_event_attr *attr, const struct pmu_encoding *encoding)
{
    const struct pmu_portable *portable = pmu_portable_encoded(encoding);
    const char *scope = attr->exclude_kernel ? ":u" : attr->exclude_user ? ":k" : "";
    if (portable)
        return g_strconcat(portable->name, scope, NULL);
    return attr->type == PERF_TYPE_RAW
               ? g_strdup_printf("r%" PRIx64 "%s", encoding->config, scope)
               : g_strdup_printf("type %u event 0x%" PRIx64, attr->type, encoding->config);
}

/* "cycles" of "cpu_core/cycles:pp/". NULL if no PMU is named. */
static char *name_within_pmu(const char *name)
{
    const char *slash = strchr(name, '/');
    return slash ? g_strndup(slash + 1, strcspn(slash + 1, ":/,")) : NULL;
}

struct pmu_event replay_event_translate(const struct perf_event *event, const struct pmu_cpu *cpu)
{
    const struct perf_event_attr *attr = &event->attr;
    struct pmu_event ours = {.encoding = encoding_of(attr),
                             .user = !attr->exclude_user,
                             .kernel = !attr->exclude_kernel};
    g_autofree char *name = event->name ? g_strdup(event->name) : invent_name(attr, &ours.encoding);
    g_strlcpy(ours.name, name, sizeof(ours.name));
    ours.role = pmu_natural_role(cpu, &ours.encoding);
    g_autofree char *inner = name_within_pmu(name);
    if (!ours.role && inner && globs_match(name, (const char *[]){"cpu*", "armv*", NULL}))
        ours.role = pmu_role_named(g_strdelimit(inner, "_", '-'));
    return ours;
}

bool replay_events_are_twins(const struct pmu_event *one, const struct pmu_event *other)
{
    const char *ones = strchr(one->name, '/');
    const char *others = strchr(other->name, '/');
    return ones && others && g_str_equal(ones, others) && !g_str_equal(one->name, other->name);
}

bool replay_event_is_carrier(const struct perf_event *event)
{
    static const char *const others[] = {"intel_pt*",      "intel_bts*", "cs_etm*",      "arm_spe*",
                                         "duration_time*", "user_time*", "system_time*", NULL};
    return (event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY) ||
           (event->name && globs_match(event->name, others));
}

bool replay_event_shows_waits(const struct perf_event *event)
{
    return (event->attr.type == PERF_TYPE_SOFTWARE &&
            event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           (event->name && g_str_has_prefix(event->name, "sched:sched_switch"));
}
