#include "profiler/record/event_pump.h"

#include <unistd.h>

#include "profiler/record/blind_spots.h"
#include "profiler/record/cost_limits.h"
#include "profiler/trace/kernel_records.h"

struct event_pump {
    struct event_pump_options options;
    EventSource *source;
    EtlWriter *writer;
    Converter *converter;
    CounterReadings *counters;
    BlindSpots *blind_spots;
    CostLimits *limits;
    uint64_t start_time, end_time;
    uint64_t hidden_time;
    unsigned survivors;
};

static uint64_t samples_of(const EventPump *pump)
{
    return converter_totals(pump->converter)->samples;
}

static void mind_sites(EventPump *pump)
{
    if (pump->source->facts.python_sites)
        pump->source->request(pump->source, EVENT_SOURCE_MIND_SITES);
}

static void start_target(EventPump *pump, const GArray *pids)
{
    const struct preamble *preamble = &pump->options.preamble;
    bool is_delayed = pump->options.delayed_pids;
    bool is_command = preamble->target.kind == PMU_TARGET_CHILD;
    if (is_command)
        converter_expect_command(
            pump->converter, (uint32_t)preamble->target.child, (uint32_t)getpid(),
            is_delayed && !preamble->delay_was_cut ? NULL : preamble->command_line);
    if (preamble->delay_was_cut)
        pump->source->request(pump->source, EVENT_SOURCE_CANCEL);
    if (preamble->delay_was_cut || (is_command && !is_delayed))
        return;

    /* A thread that stays blocked would never show itself. */
    if (preamble->plan->waits && !is_command && preamble->target.kind != PMU_TARGET_PROCESSES) {
        g_autoptr(GArray) all =
            world_list_processes(pump->source->facts.world, preamble->target.cgroup_fd);
        converter_adopt(pump->converter, all);
    }
    /* The slow part comes before the rings fill, and what has changed meanwhile right after. */
    converter_adopt(pump->converter, pids);
    mind_sites(pump);
    g_autoptr(GArray) newcomers = g_array_new(false, false, sizeof(pid_t));
    pump->source->start(pump->source, newcomers);
    pump->start_time = world_now(pump->source->facts.world);
    converter_adopt(pump->converter, pids);
    converter_adopt_threads(pump->converter, newcomers);
}

EventPump *event_pump_new(const struct event_pump_options *options, EtlWriter *writer)
{
    EventSource *source = options->source;
    const PmuPlan *plan = options->preamble.plan;
    EventPump *pump = g_new(EventPump, 1);
    *pump = (EventPump){*options, source, writer, .start_time = world_now(source->facts.world)};
    pump->converter = converter_new(writer, plan, &source->facts, options->uid, options->epoll_fd);

    source->watch(source, options->epoll_fd);
    const GArray *running = options->delayed_pids ? options->delayed_pids : source->facts.attached;
    start_target(pump, running);
    pump->blind_spots = blind_spots_new(writer, source, &options->preamble.target, running);
    converter_begin(pump->converter);
    pump->limits = cost_limits_new(writer, source, plan, pump->converter);
    pump->counters = counter_readings_start(writer, plan, source);
    return pump;
}

void event_pump_free(EventPump *pump)
{
    converter_free(pump->converter);
    counter_readings_free(pump->counters);
    blind_spots_free(pump->blind_spots);
    cost_limits_free(pump->limits);
    g_free(pump);
}

static void pass_marks(EventPump *pump, uint64_t until, bool receive)
{
    MarkSocket *marks = pump->options.marks;
    if (marks && receive && mark_socket_receive(marks))
        meta_write(pump->writer, 0, &(struct meta){.kind = META_MARKS_FULL});
    if (marks)
        mark_socket_deliver_until(marks, until, converter_take, pump->converter);
}

static void take(void *context, const struct task_event *event)
{
    EventPump *pump = context;
    /* A mark needs its thread and mappings, so none may be left unread when those go. */
    pass_marks(pump, event->time, event->kind == EVENT_EXIT || event->kind == EVENT_EXEC);
    converter_take(pump->converter, event);
    blind_spots_apply(pump->blind_spots, event);
    cost_limits_take(pump->limits, event);
}

uint64_t event_pump_drain(EventPump *pump)
{
    pass_marks(pump, 0, true);
    uint64_t now = pump->source->drain(pump->source, take, pump);
    pass_marks(pump, now, false);
    if (pump->source->facts.world->is_live)
        cost_limits_enforce(pump->limits, now);
    blind_spots_poll(pump->blind_spots, now);
    counter_readings_poll(pump->counters, now, samples_of(pump));
    converter_caught_up(pump->converter, now);
    mind_sites(pump);
    return now;
}

int event_pump_patience_ms(const EventPump *pump)
{
    return MIN(converter_patience_ms(pump->converter), blind_spots_patience_ms(pump->blind_spots));
}

void event_pump_write_totals(EventPump *pump, uint64_t now, uint64_t cpu_time, bool at_the_end)
{
    bool has_faults = pump->source->facts.abilities.faults;
    struct meta_faults faults =
        has_faults ? pump->source->read_faults(pump->source) : (struct meta_faults){0};
    pump->hidden_time = blind_spots_write(pump->blind_spots);
    converter_write_totals(pump->converter, now, cpu_time, has_faults ? &faults : NULL, at_the_end);
}

void event_pump_write_counters(EventPump *pump, uint64_t now)
{
    counter_readings_read(pump->counters, now, samples_of(pump));
    counter_readings_read_contention(pump->counters);
}

uint64_t event_pump_stop(EventPump *pump, const struct command_exit *exit)
{
    EventSource *source = pump->source;
    const struct preamble *preamble = &pump->options.preamble;
    bool is_delayed = pump->options.delayed_pids;
    uint64_t now = pump->end_time = source->finish(source, take, pump);
    pass_marks(pump, now, true);
    if (exit && preamble->target.kind != PMU_TARGET_CHILD) {
        meta_write(pump->writer, now, &(struct meta){META_PACER, .pacer = {exit->status}});
        exit = NULL;
    }

    pump->survivors = blind_spots_finish(pump->blind_spots, exit);
    event_pump_write_totals(pump, now, source->cpu_time(source, false), true);
    if (exit && is_delayed && !preamble->delay_was_cut)
        meta_write(pump->writer, now,
                   &(struct meta){META_WHOLE_RUN, .whole_run = {exit->user_ns + exit->system_ns,
                                                                source->cpu_time(source, true)}});
    counter_readings_finish(pump->counters, now, samples_of(pump), is_delayed ? NULL : exit);
    converter_finish(pump->converter, now, exit ? exit->status : ETL_NO_EXIT_STATUS);
    cost_limits_write_cost(pump->limits, now, source->cpu_time(source, false));
    return now;
}

Converter *event_pump_converter(const EventPump *pump)
{
    return pump->converter;
}

struct recording_progress event_pump_progress(const EventPump *pump)
{
    const Namer *namer = converter_namer(pump->converter);
    const struct module *naming = namer_busy_with(namer);
    uint64_t end = pump->end_time ? pump->end_time : world_now(pump->source->facts.world);
    return (struct recording_progress){
        .elapsed_ns = end - pump->start_time,
        .cpu_time_ns = pump->source->cpu_time(pump->source, false) + pump->hidden_time,
        .events = *converter_totals(pump->converter),
        .survivors = pump->survivors,
        .alarm = counter_readings_alarm(pump->counters),
        .downloaded = namer_downloaded(namer),
        .naming = naming ? naming->path : NULL,
    };
}
