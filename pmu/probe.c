#include "pmu/probe.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pmu/sampling/sampler.h"

enum {
    NAPS = 10,
    NAP_US = 200,
    MIXED_BYTES = 8 << 20,
    MIXED_STEPS = 200000,
    DRAIN_INTERVAL_US = 2000,
};

static void run_mixed(void)
{
    volatile uint8_t *memory =
        mmap(NULL, MIXED_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint32_t state = 1;
    for (int step = 0; memory != MAP_FAILED && step < MIXED_STEPS; step++) {
        state = state * 1664525 + 1013904223;
        if (state >> 31)
            memory[state % MIXED_BYTES]++;
    }
    usleep(NAP_US);
}

static G_GNUC_NORETURN void run_workload(enum probe_workload workload)
{
    (void)raise(SIGSTOP);
    if (workload == PROBE_MIXED)
        run_mixed();
    for (int nap = 0; workload == PROBE_LOOP && nap < NAPS; nap++) {
        pmu_arch_run_instructions(PROBE_LOOP_INSTRUCTIONS / NAPS);
        usleep(NAP_US);
    }
    _exit(0);
}

static void count_record(void *context, const struct task_event *record)
{
    struct probe_result *result = context;
    if (record->kind == EVENT_SAMPLE)
        ++*(record->source ? &result->samples[record->source - 1] : &result->timer_samples);
    result->switches += record->kind == EVENT_SWITCH_OUT;
    result->lost += record->kind == EVENT_LOST ? record->lost.count : 0;
}

static bool sample_child(const PmuPlan *plan, pid_t child, bool switches,
                         struct probe_result *result, GError **error)
{
    struct pmu_sampler_options options = {plan, {PMU_TARGET_CHILD, child}, PMU_START_NOW, switches};
    g_autoptr(PmuSampler) sampler = pmu_sampler_open(&options, error);
    if (!sampler)
        return false;

    kill(child, SIGCONT);
    for (; waitpid(child, NULL, WNOHANG) == 0; g_usleep(DRAIN_INTERVAL_US))
        pmu_sampler_drain(sampler, count_record, result);
    pmu_sampler_finish(sampler, count_record, result);
    pmu_tally_read(pmu_sampler_tally(sampler), &result->totals);
    return true;
}

static bool count_child(const PmuPlan *plan, pid_t child, struct probe_result *result,
                        GError **error)
{
    g_autoptr(PmuTally) tally = pmu_tally_new(plan, PMU_START_NOW);
    if (!pmu_tally_count_child(tally, child, error))
        return false;
    kill(child, SIGCONT);
    waitpid(child, NULL, 0);
    pmu_tally_read(tally, &result->totals);
    return true;
}

static cpu_set_t allowed_cpus(const struct pmu_machine *machine, unsigned core_types)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    sched_getaffinity(0, sizeof(cpus), &cpus);
    for (size_t cpu = 0; core_types && cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus) && !(core_types >> pmu_machine_core_of(machine, (int)cpu) & 1))
            CPU_CLR(cpu, &cpus);
    return cpus;
}

bool pmu_probe_may_run_on(const struct pmu_machine *machine, unsigned core_types)
{
    cpu_set_t cpus = allowed_cpus(machine, core_types);
    return CPU_COUNT(&cpus) > 0;
}

bool pmu_probe(const PmuPlan *plan, struct probe_options options, struct probe_result *result,
               GError **error)
{
    *result = (struct probe_result){0};
    pid_t child = fork();
    if (child == 0)
        run_workload(options.workload);
    if (child < 0) {
        g_set_error(error, PMU_ERROR, PMU_ERROR_RESOURCES, "cannot start a process: %s",
                    g_strerror(errno));
        return false;
    }

    waitpid(child, NULL, WUNTRACED);
    cpu_set_t cpus = allowed_cpus(&plan->backend->machine, options.core_types);
    sched_setaffinity(child, sizeof(cpus), &cpus);
    if (plan->timer_period_ns ? sample_child(plan, child, options.switches, result, error)
                              : count_child(plan, child, result, error))
        return true;
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return false;
}

struct pmu_diagnosis probe_diagnosis(const PmuPlan *plan, const struct probe_result *result,
                                     size_t index)
{
    const struct pmu_totals *totals = &result->totals;
    struct pmu_diagnosis diagnosis = {plan->events[index].event.role,
                                      .one_core_type = plan->events[index].event.one_core_type};
    pmu_diagnosis_feed(&diagnosis, &(struct pmu_reading){totals->cpu_time, totals->cpu_time,
                                                         totals->values[index],
                                                         totals->running[index], totals->cpu_time});
    return diagnosis;
}
