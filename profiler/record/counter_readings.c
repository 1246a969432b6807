#include "profiler/record/counter_readings.h"

#include "base/time_units.h"
#include "pmu/contention.h"

#define READ_INTERVAL_NS (100 * MS)
#define FIRST_INTERVAL_WITH_TURNS_NS (15 * MS)
#define CONTENTION_INTERVAL_NS SECOND

enum {
    /* A reading visits every thread on every CPU. It may take one part in this many of the time. */
    READ_COST_LIMIT = 200
};

struct counter_readings {
    EtlWriter *writer;
    const PmuPlan *plan;
    EventSource *source;
    bool has_counters, any_takes_turns;
    uint64_t start;
    uint64_t read_due, contention_due;
    struct read_pace pace;
    struct pmu_contention contention_start, contention;
    struct pmu_totals totals;
    struct pmu_totals written_by_core[PMU_MAX_CORE_TYPES];
    struct pmu_diagnosis diagnoses[PMU_MAX_EVENTS];
};

/* A scaled count's margin comes from the scatter of its readings, so a short run needs some too. */
static void schedule(CounterReadings *readings, uint64_t now, uint64_t interval)
{
    uint64_t early = MAX((now - readings->start) / 4, FIRST_INTERVAL_WITH_TURNS_NS);
    readings->read_due = now + (readings->any_takes_turns ? MIN(interval, early) : interval);
}

CounterReadings *counter_readings_start(EtlWriter *writer, const PmuPlan *plan, EventSource *source)
{
    CounterReadings *readings = g_new(CounterReadings, 1);
    *readings =
        (CounterReadings){writer, plan, source, .contention_start = pmu_contention_read("")};
    uint64_t now = world_now(readings->source->facts.world);
    readings->start = now;
    readings->contention_due = now + CONTENTION_INTERVAL_NS;

    for (size_t i = 0; i < plan->count; i++) {
        const struct pmu_event *event = &plan->events[i].event;
        readings->has_counters |= !plan->events[i].problem && !source->facts.abilities.no_readings;
        readings->any_takes_turns |= plan->events[i].takes_turns;
        readings->diagnoses[i] =
            (struct pmu_diagnosis){event->role, event->user, event->kernel,
                                   plan->events[i].takes_turns, event->one_core_type};
    }
    schedule(readings, now, READ_INTERVAL_NS);
    meta_write(writer, now, &(struct meta){.kind = META_RUN});
    return readings;
}

void counter_readings_free(CounterReadings *readings)
{
    g_free(readings);
}

uint64_t counter_readings_pace(struct read_pace *pace, uint64_t cost_ns)
{
    pace->costs[pace->readings++ % G_N_ELEMENTS(pace->costs)] = cost_ns;
    for (size_t i = 0; i < G_N_ELEMENTS(pace->costs); i++)
        cost_ns = MIN(cost_ns, pace->costs[i]);
    return CLAMP(cost_ns * READ_COST_LIMIT, READ_INTERVAL_NS, 10 * READ_INTERVAL_NS);
}

/* Returns the growth, which is never negative. */
static uint64_t advance(uint64_t *written, uint64_t now)
{
    uint64_t growth = now - MIN(*written, now);
    *written += growth;
    return growth;
}

static void write_core_type(CounterReadings *readings, unsigned core, uint64_t now)
{
    struct pmu_totals *written = &readings->written_by_core[core];
    struct pmu_totals there;
    size_t count = readings->plan->count;
    readings->source->read_core_type(readings->source, core, &there);
    for (size_t i = 0; i < count; i++) {
        there.values[i] = advance(&written->values[i], there.values[i]);
        there.running[i] = advance(&written->running[i], there.running[i]);
    }
    struct meta_core_counts counts = {
        core,
        readings->plan->backend->machine.cores[core].name,
        advance(&written->cpu_time, readings->totals.core_times[core]),
        {there.values, count},
        {there.running, count}};
    meta_write(readings->writer, now, &(struct meta){META_CORE_COUNTS, .core_counts = counts});
}

static void take_reading(CounterReadings *readings, uint64_t now, uint64_t samples,
                         bool ends_interval)
{
    uint64_t before = world_now(readings->source->facts.world);
    readings->source->read_counters(readings->source, &readings->totals);
    schedule(
        readings, now,
        counter_readings_pace(&readings->pace, world_now(readings->source->facts.world) - before));

    const struct pmu_machine *machine = &readings->plan->backend->machine;
    for (unsigned core = 0; pmu_machine_is_hybrid(machine) && core < machine->core_count; core++)
        write_core_type(readings, core, now);
    size_t count = readings->plan->count;
    pmu_diagnoses_feed(readings->diagnoses, count, now, &readings->totals,
                       readings->plan->kernel_permitted ? 0 : samples);
    meta_write(readings->writer, now,
               &(struct meta){META_COUNTS, .counts = {readings->totals.cpu_time,
                                                      {readings->totals.values, count},
                                                      {readings->totals.running, count},
                                                      ends_interval}});
}

void counter_readings_read_contention(CounterReadings *readings)
{
    if (!readings->source->facts.world->is_live)
        return;
    struct pmu_contention before = readings->contention;
    struct pmu_contention now = readings->contention =
        pmu_contention_since(&readings->contention_start, "");
    pmu_contention_subtract(&now, &before);
    meta_write(
        readings->writer, 0,
        &(struct meta){META_CONTENTION, .contention = {now.busy_ns, now.steal_ns, now.throttled_ns,
                                                       now.throttled_periods}});
}

void counter_readings_read(CounterReadings *readings, uint64_t now, uint64_t samples)
{
    if (readings->has_counters)
        take_reading(readings, now, samples, false);
}

void counter_readings_poll(CounterReadings *readings, uint64_t now, uint64_t samples)
{
    if (now >= readings->read_due)
        counter_readings_read(readings, now, samples);
    if (now >= readings->contention_due) {
        counter_readings_read_contention(readings);
        readings->contention_due = now + CONTENTION_INTERVAL_NS;
    }
}

const struct pmu_totals *counter_readings_end_interval(CounterReadings *readings, uint64_t now,
                                                       uint64_t hidden_time)
{
    take_reading(readings, now, 0, true);
    readings->totals.hidden_time = hidden_time;
    return &readings->totals;
}

void counter_readings_finish(CounterReadings *readings, uint64_t now, uint64_t samples,
                             const struct command_exit *exit)
{
    if (!readings->source->facts.abilities.no_readings)
        take_reading(readings, now, samples, false);
    counter_readings_read_contention(readings);
    if (readings->source->read_stops)
        meta_write(
            readings->writer, 0,
            &(struct meta){META_STOPS, .stops = readings->source->read_stops(readings->source)});
    if (exit)
        meta_write(
            readings->writer, 0,
            &(struct meta){META_USAGE, .usage = {exit->user_ns, exit->system_ns, exit->switches}});
}

static bool has_wrong_rate(const CounterReadings *readings, size_t index)
{
    const struct pmu_planned *planned = &readings->plan->events[index];
    uint64_t time = readings->totals.cpu_time;
    return planned->event.role == PMU_ROLE_REF_CYCLES && !planned->problem && planned->event.user &&
           !planned->event.one_core_type &&
           pmu_reference_rate_is_wrong((double)readings->totals.values[index],
                                       planned->event.kernel ? time : 0, time,
                                       readings->plan->backend->machine.cpu.nominal_hz);
}

struct counter_alarm counter_readings_alarm(const CounterReadings *readings)
{
    static const char *const words[] = {[PMU_MULTIPLEXED] = "is multiplexed",
                                        [PMU_STARVED] = "is starved: the PMU was taken",
                                        [PMU_STOPPED] = "has stopped counting",
                                        [PMU_DEAD] = "is dead: it counts 0"};
    struct counter_alarm alarm = {
        .steal = pmu_steal_is_notable(readings->contention.steal_ns, readings->contention.busy_ns),
        .quota = readings->contention.throttled_periods > 0,
    };
    enum pmu_health worst = PMU_HEALTHY;
    for (size_t i = 0; i < readings->plan->count; i++) {
        const struct pmu_planned *planned = &readings->plan->events[i];
        enum pmu_health health = pmu_diagnosis_health(&readings->diagnoses[i]);
        if (!planned->problem && health > worst) {
            worst = health;
            alarm.event = planned->event.name;
            alarm.what = words[health];
        } else if (worst == PMU_HEALTHY && has_wrong_rate(readings, i)) {
            alarm.event = planned->event.name;
            alarm.what = "is far from the nominal rate";
        }
    }
    return alarm;
}
