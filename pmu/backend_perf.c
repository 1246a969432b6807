/* The real backend: the kernel's perf_event_open(). */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "pmu/backend.h"

/* PERF_FORMAT_LOST, which headers before Linux 6.0 lack. */
#define FORMAT_LOST (1U << 4)

static int try_open(struct pmu_counter *counter, struct perf_event_attr *attr,
                    struct pmu_scope scope)
{
    counter->fd = (int)syscall(SYS_perf_event_open, attr, scope.pid, scope.cpu,
                               scope.leader ? scope.leader->fd : -1,
                               PERF_FLAG_FD_CLOEXEC | (scope.is_cgroup ? PERF_FLAG_PID_CGROUP : 0));
    return counter->fd < 0 ? errno : 0;
}

/* Distributions backport features, so each is tried and dropped if the kernel rejects it. */
static int perf_open(struct pmu_counter *counter, const struct perf_event_attr *wanted,
                     struct pmu_scope scope)
{
    struct perf_event_attr attr = *wanted;
    attr.size = sizeof(attr);
    attr.read_format =
        PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | FORMAT_LOST;

    int failure = try_open(counter, &attr, scope);
    if (failure == EINVAL) {
        attr.read_format &= ~FORMAT_LOST;
        failure = try_open(counter, &attr, scope);
    }
    if (failure == EINVAL && attr.build_id) {
        attr.build_id = 0;
        failure = try_open(counter, &attr, scope);
    }
    return failure;
}

static bool perf_read(struct pmu_counter *counter, struct pmu_count *count)
{
    /* The struct has the fields of our read format, in their order. */
    return read(counter->fd, count, sizeof(*count)) >= (ssize_t)offsetof(struct pmu_count, lost);
}

static struct pmu_machine perf_describe(void)
{
    struct pmu_cpu cpu = pmu_cpu_identify();
    return pmu_machine_read(PMU_SYSFS, &cpu);
}

const struct pmu_backend pmu_backend_perf = {"perf", false, perf_describe, perf_open, perf_read};
const struct pmu_backend pmu_backend_ptrace = {"ptrace", false, perf_describe, .is_ptrace = true};
