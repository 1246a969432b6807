#include "profiler/record/source/idle_work.h"

#include "pmu/settings.h"
#include "symbolize/kallsyms.h"

/* The timer cannot interrupt an interrupt's handler, but only the work that this has put off. */
static const char *const deferred_work[] = {"__do_softirq", "handle_softirqs", NULL};

struct idle_work {
    GArray *functions; /* of struct kernel_part */
};

IdleWork *idle_work_new(void)
{
    g_autoptr(GArray) functions =
        pmu_is_in_first_pid_namespace() ? kallsyms_find("/proc/kallsyms", deferred_work) : NULL;
    if (!functions || functions->len == 0)
        return NULL;
    IdleWork *work = g_new(IdleWork, 1);
    work->functions = g_steal_pointer(&functions);
    return work;
}

void idle_work_free(IdleWork *work)
{
    g_array_unref(work->functions);
    g_free(work);
}

bool idle_work_is_mere_idling(const IdleWork *work, const struct task_event *event)
{
    if (event->kind != EVENT_SAMPLE || event->source != 0 || event->tid != 0)
        return false;
    for (size_t i = 0; i < event->sample.kernel_depth; i++) {
        for (guint k = 0; k < work->functions->len; k++) {
            const struct kernel_part *part = &g_array_index(work->functions, struct kernel_part, k);
            if (event->sample.kernel_frames[i] - part->start < part->end - part->start)
                return false;
        }
    }
    return true;
}
