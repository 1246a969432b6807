#include "profiler/record/counter_readings.h"

#include "base/time_units.h"
#include "pmu/contention.h"

#define READ_INTERVAL_NS (100 * MS)
#define CONTENTION_INTERVAL_NS SECOND

enum {
    /* A reading visits every thread on every CPU. It may take one part in this many of the time. */
    READ_COST_LIMIT = 200
};

struct counter_log {
    EtlWriter *writer;
    const PmuPlan *plan;
    PmuTally *tally;
    bool has_counters;
    uint64_t read_due, contention_due;
    struct read_pace pace;
    struct pmu_contention contention_start, contention;
    struct pmu_totals totals;
    struct pmu_diagnosis diagnoses[PMU_MAX_EVENTS];
};

CounterLog *counter_log_start(EtlWriter *writer, const PmuPlan *plan, PmuTally *tally)
{
    CounterLog *log = g_new(CounterLog, 1);
    *log = (CounterLog){writer, plan, tally, .contention_start = pmu_contention_read("")};
    uint64_t now = pmu_now();
    log->read_due = now + READ_INTERVAL_NS;
    log->contention_due = now + CONTENTION_INTERVAL_NS;

    for (size_t i = 0; i < plan->count; i++) {
        const struct pmu_event *event = &plan->events[i].event;
        log->has_counters |= !plan->events[i].problem;
        log->diagnoses[i] =
            (struct pmu_diagnosis){event->role, event->user, event->kernel,
                                   plan->events[i].takes_turns, event->one_core_type};
    }
    meta_write(writer, now, &(struct meta){.kind = META_RUN});
    return log;
}

void counter_log_free(CounterLog *log)
{
    g_free(log);
}

uint64_t read_pace_next(struct read_pace *pace, uint64_t cost_ns)
{
    pace->costs[pace->readings++ % G_N_ELEMENTS(pace->costs)] = cost_ns;
    for (size_t i = 0; i < G_N_ELEMENTS(pace->costs); i++)
        cost_ns = MIN(cost_ns, pace->costs[i]);
    return CLAMP(cost_ns * READ_COST_LIMIT, READ_INTERVAL_NS, 10 * READ_INTERVAL_NS);
}

static void take_reading(CounterLog *log, uint64_t now, uint64_t samples, bool ends_interval)
{
    uint64_t before = pmu_now();
    pmu_tally_read(log->tally, &log->totals);
    log->read_due = now + read_pace_next(&log->pace, pmu_now() - before);

    size_t count = log->plan->count;
    pmu_diagnoses_feed(log->diagnoses, count, now, &log->totals,
                       log->plan->kernel_permitted ? 0 : samples);
    meta_write(log->writer, now,
               &(struct meta){META_COUNTS, .counts = {log->totals.cpu_time,
                                                      {log->totals.values, count},
                                                      {log->totals.running, count},
                                                      ends_interval}});
}

void counter_log_read_contention(CounterLog *log)
{
    struct pmu_contention before = log->contention;
    struct pmu_contention now = log->contention = pmu_contention_since(&log->contention_start, "");
    pmu_contention_subtract(&now, &before);
    meta_write(
        log->writer, 0,
        &(struct meta){META_CONTENTION, .contention = {now.busy_ns, now.steal_ns, now.throttled_ns,
                                                       now.throttled_periods}});
}

void counter_log_read(CounterLog *log, uint64_t now, uint64_t samples)
{
    if (log->has_counters)
        take_reading(log, now, samples, false);
}

void counter_log_poll(CounterLog *log, uint64_t now, uint64_t samples)
{
    if (now >= log->read_due)
        counter_log_read(log, now, samples);
    if (now >= log->contention_due) {
        counter_log_read_contention(log);
        log->contention_due = now + CONTENTION_INTERVAL_NS;
    }
}

const struct pmu_totals *counter_log_end_interval(CounterLog *log, uint64_t now,
                                                  uint64_t hidden_time)
{
    take_reading(log, now, 0, true);
    log->totals.hidden_time = hidden_time;
    return &log->totals;
}

void counter_log_finish(CounterLog *log, uint64_t now, uint64_t samples,
                        const struct command_exit *exit)
{
    take_reading(log, now, samples, false);
    counter_log_read_contention(log);
    if (exit)
        meta_write(
            log->writer, 0,
            &(struct meta){META_USAGE, .usage = {exit->user_ns, exit->system_ns, exit->switches}});
}

static bool has_wrong_rate(const CounterLog *log, size_t index)
{
    const struct pmu_planned *planned = &log->plan->events[index];
    uint64_t time = log->totals.cpu_time;
    return planned->event.role == PMU_ROLE_REF_CYCLES && !planned->problem && planned->event.user &&
           pmu_reference_rate_is_wrong((double)log->totals.values[index],
                                       planned->event.kernel ? time : 0, time,
                                       log->plan->backend->machine.cpu.nominal_hz);
}

struct counter_alarm counter_log_alarm(const CounterLog *log)
{
    static const char *const words[] = {[PMU_MULTIPLEXED] = "is multiplexed",
                                        [PMU_STARVED] = "is starved: the PMU was taken",
                                        [PMU_STOPPED] = "has stopped counting",
                                        [PMU_DEAD] = "is dead: it counts 0"};
    struct counter_alarm alarm = {
        .steal = pmu_steal_is_notable(log->contention.steal_ns, log->contention.busy_ns),
        .quota = log->contention.throttled_periods > 0,
    };
    enum pmu_health worst = PMU_HEALTHY;
    for (size_t i = 0; i < log->plan->count; i++) {
        const struct pmu_planned *planned = &log->plan->events[i];
        enum pmu_health health = pmu_diagnosis_health(&log->diagnoses[i]);
        if (!planned->problem && health > worst) {
            worst = health;
            alarm.event = planned->event.name;
            alarm.what = words[health];
        } else if (worst == PMU_HEALTHY && has_wrong_rate(log, i)) {
            alarm.event = planned->event.name;
            alarm.what = "is far from the nominal rate";
        }
    }
    return alarm;
}
