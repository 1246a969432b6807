#include "pmu/backend.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/time_units.h"

bool pmu_backend_init(struct pmu_backend *backend, const char *name, GError **error)
{
    const struct pmu_backend *found =
        g_strcmp0(name, pmu_backend_ptrace.name) == 0 ? &pmu_backend_ptrace : &pmu_backend_perf;
    g_autoptr(GString) known = g_string_new(NULL);
    g_string_printf(known, "%s, %s", pmu_backend_perf.name, pmu_backend_ptrace.name);
    for (size_t i = 0; name && i < PMU_SIMULATED_BACKENDS; i++) {
        g_string_append_printf(known, ", %s", pmu_backends_simulated[i].name);
        if (g_str_equal(pmu_backends_simulated[i].name, name))
            found = &pmu_backends_simulated[i];
    }
    if (name && !g_str_equal(found->name, name)) {
        g_set_error(error, PMU_ERROR, PMU_ERROR_SYNTAX, "no backend is called '%s'; choose from %s",
                    name, known->str);
        return false;
    }
    *backend = *found;
    backend->machine = backend->describe();
    backend->created = pmu_now();
    return true;
}

int pmu_counter_open(struct pmu_counter *counter, const struct pmu_backend *backend,
                     const struct perf_event_attr *attr, struct pmu_scope scope)
{
    *counter = (struct pmu_counter){.backend = backend, .pid = scope.pid};
    int failure = backend->open(counter, attr, scope);
    /* Apple's PMU cannot count in guests, and wants to be told not to. */
    if (failure == EOPNOTSUPP && !attr->exclude_guest) {
        struct perf_event_attr host_only = *attr;
        host_only.exclude_guest = 1;
        failure = backend->open(counter, &host_only, scope) ? failure : 0;
    }
    if (failure)
        counter->backend = NULL;
    return failure;
}

bool pmu_counter_is_open(const struct pmu_counter *counter)
{
    return counter->backend;
}

bool pmu_counter_read(struct pmu_counter *counter, struct pmu_count *count)
{
    *count = (struct pmu_count){0};
    return pmu_counter_is_open(counter) && counter->backend->read(counter, count);
}

void pmu_counter_enable(struct pmu_counter *counter)
{
    if (pmu_counter_is_open(counter))
        ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
}

void pmu_counter_disable(struct pmu_counter *counter)
{
    if (pmu_counter_is_open(counter))
        ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void pmu_counter_close(struct pmu_counter *counter)
{
    if (pmu_counter_is_open(counter))
        close(counter->fd);
    counter->backend = NULL;
}

uint64_t pmu_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}
