#include "profiler/record/trace_keeper.h"

#include "base/time_units.h"
#include "profiler/record/trace_start.h"

#define FLUSH_INTERVAL SECOND
#define LONGEST_WAIT_FOR_NAMES (5 * SECOND) /* of a snapshot */

struct trace_keeper {
    struct trace_keeper_options options;
    EtlWriter *writer;
    EventPump *pump;
    Namer *namer;
    uint64_t flush_time, stretch_time;
    uint64_t flight_wanted; /* when, or 0 */
    bool is_stopped, is_full, flight_is_ready, hurries_names;
};

static uint64_t read_clock(const TraceKeeper *keeper)
{
    return world_now(keeper->options.events.source->facts.world);
}

static uint64_t read_cpu_time(const TraceKeeper *keeper)
{
    EventSource *source = keeper->options.events.source;
    return source->cpu_time(source, false);
}

TraceKeeper *trace_keeper_new(const struct trace_keeper_options *options, int fd, GError **error)
{
    EtlWriter *writer =
        trace_start(&options->events.preamble, &options->events.source->facts,
                    options->compress || options->flight || options->feed, fd, error);
    if (!writer)
        return NULL;

    TraceKeeper *keeper = g_new(TraceKeeper, 1);
    *keeper = (TraceKeeper){*options, writer};
    keeper->flush_time = keeper->stretch_time = read_clock(keeper);
    keeper->pump = event_pump_new(&options->events, writer);
    keeper->namer = converter_namer(event_pump_converter(keeper->pump));
    if (!etl_writer_flush(writer, error))
        g_clear_pointer(&keeper, trace_keeper_free);
    return keeper;
}

void trace_keeper_free(TraceKeeper *keeper)
{
    event_pump_free(keeper->pump);
    etl_writer_free(keeper->writer);
    g_free(keeper);
}

static void turn_flight(TraceKeeper *keeper, uint64_t now, uint64_t cpu_time, bool for_a_snapshot)
{
    event_pump_write_totals(keeper->pump, now, cpu_time, for_a_snapshot);
    event_pump_write_counters(keeper->pump, now);
    flight_turn(keeper->options.flight, keeper->writer, keeper->flight_wanted);
}

/* The CPU time is read before the drain, so that the part has all its samples. */
static void mind_feed(TraceKeeper *keeper)
{
    PartFeed *feed = keeper->options.feed;
    uint64_t now = read_clock(keeper);
    part_feed_listen(feed);
    bool wanted_names = keeper->hurries_names;
    keeper->hurries_names = part_feed_wants_names(feed, now);
    if (keeper->hurries_names && !wanted_names)
        namer_review_generated(keeper->namer, false);
    namer_hurry(keeper->namer, keeper->hurries_names);
    if (keeper->hurries_names)
        namer_pump(keeper->namer, now);
    if (!part_feed_is_due(feed, now, namer_is_idle(keeper->namer)))
        return;
    bool is_named = keeper->hurries_names && namer_is_idle(keeper->namer);
    uint64_t cpu_time = read_cpu_time(keeper);
    now = event_pump_drain(keeper->pump);
    event_pump_write_totals(keeper->pump, now, cpu_time, part_feed_ends_stretch(feed, now));
    event_pump_write_counters(keeper->pump, now);
    part_feed_turn(feed, keeper->writer, now, is_named, false);
}

static void mind_stretch(TraceKeeper *keeper, uint64_t now)
{
    uint64_t stretch = keeper->options.stretch_ns;
    if (stretch && now >= keeper->stretch_time + stretch &&
        namer_begin_stretch(keeper->namer, keeper->options.feed))
        keeper->stretch_time = now;
}

static void mind_size(TraceKeeper *keeper)
{
    /* Names and closing records are still to come. */
    uint64_t most = keeper->options.most_bytes;
    uint64_t limit = most - MIN(most / 4, UINT64_C(1) << 20);
    if (!most || etl_writer_size(keeper->writer) + etl_writer_pending(keeper->writer) < limit)
        return;
    etl_writer_flush(keeper->writer, NULL);
    keeper->is_full =
        etl_writer_size(keeper->writer) + etl_writer_pending(keeper->writer) + limit / 32 >= limit;
}

static uint64_t follow_target(TraceKeeper *keeper, bool flush_due)
{
    Flight *flight = keeper->options.flight;
    bool turn_due = flight && flight_is_due(flight, keeper->writer, read_clock(keeper));
    uint64_t cpu_time = flush_due || turn_due ? read_cpu_time(keeper) : 0;
    uint64_t now = event_pump_drain(keeper->pump);
    if (turn_due) {
        turn_flight(keeper, now, cpu_time, false);
    } else if (flush_due) {
        /* The totals must not reach the disk ahead of the samples that they count. */
        etl_writer_flush(keeper->writer, NULL);
        event_pump_write_totals(keeper->pump, now, cpu_time, false);
    }
    mind_size(keeper);
    return now;
}

bool trace_keeper_work(TraceKeeper *keeper, GError **error)
{
    uint64_t now = read_clock(keeper);
    bool flush_due = now - keeper->flush_time >= FLUSH_INTERVAL && !keeper->options.feed;
    if (!keeper->is_stopped)
        now = follow_target(keeper, flush_due);
    namer_hold_back(keeper->namer, keeper->options.load && !keeper->options.load->has_spare_cpu);
    namer_pump(keeper->namer, pmu_now()); /* its helper runs now, whenever the events were */
    mind_stretch(keeper, now);
    if (keeper->flight_wanted && !keeper->is_stopped &&
        (namer_is_idle(keeper->namer) || now > keeper->flight_wanted + LONGEST_WAIT_FOR_NAMES)) {
        turn_flight(keeper, now, read_cpu_time(keeper), true);
        namer_hurry(keeper->namer, false);
        keeper->flight_wanted = 0;
        keeper->flight_is_ready = true;
    }

    if (keeper->options.feed && !keeper->is_stopped)
        mind_feed(keeper);
    if (!flush_due)
        return true;
    keeper->flush_time = now;
    return etl_writer_flush(keeper->writer, error);
}

bool trace_keeper_is_full(const TraceKeeper *keeper)
{
    return keeper->is_full;
}

void trace_keeper_prepare_flight(TraceKeeper *keeper)
{
    keeper->flight_wanted = read_clock(keeper);
    namer_review_generated(keeper->namer, false);
    namer_hurry(keeper->namer, true);
}

bool trace_keeper_flight_is_ready(TraceKeeper *keeper)
{
    bool is_ready = keeper->flight_is_ready;
    keeper->flight_is_ready = false;
    return is_ready;
}

struct etl_writer_options trace_keeper_flight_options(const TraceKeeper *keeper)
{
    return *etl_writer_options(keeper->writer);
}

bool trace_keeper_write_flight(TraceKeeper *keeper, int fd, GError **error)
{
    struct etl_writer_options options = trace_keeper_flight_options(keeper);
    options.compress = keeper->options.compress;
    g_autoptr(EtlWriter) writer = flight_write(keeper->options.flight, fd, options, error);
    return writer && meta_write_finished(writer, error);
}

int trace_keeper_patience_ms(const TraceKeeper *keeper)
{
    int patience = event_pump_patience_ms(keeper->pump);
    return keeper->options.feed && !keeper->is_stopped
               ? MIN(patience, part_feed_patience_ms(keeper->options.feed, read_clock(keeper)))
               : patience;
}

void trace_keeper_stop(TraceKeeper *keeper, const struct command_exit *exit, bool is_cut_short)
{
    uint64_t now = event_pump_stop(keeper->pump, exit);
    keeper->is_stopped = true;
    namer_pump(keeper->namer, pmu_now());
    if (keeper->is_full)
        meta_write(keeper->writer, now,
                   &(struct meta){META_SIZE_LIMIT, .size_limit = {keeper->options.most_bytes}});
    else if (is_cut_short)
        meta_write(keeper->writer, now, &(struct meta){.kind = META_CUT_SHORT});
}

bool trace_keeper_skip_downloads(TraceKeeper *keeper)
{
    return namer_skip_downloads(keeper->namer);
}

bool trace_keeper_finish(TraceKeeper *keeper, GError **error)
{
    namer_give_up(keeper->namer, "the recording was interrupted before it had been named");
    if (keeper->options.feed) {
        part_feed_turn(keeper->options.feed, keeper->writer, read_clock(keeper), true, true);
        return true;
    }
    if (!keeper->options.flight)
        return meta_write_finished(keeper->writer, error);
    flight_turn(keeper->options.flight, keeper->writer, false);
    keeper->flight_is_ready |= keeper->flight_wanted != 0;
    return etl_writer_flush(keeper->writer, error);
}

bool trace_keeper_has_lost_samples(const TraceKeeper *keeper)
{
    return converter_totals(event_pump_converter(keeper->pump))->lost_samples > 0;
}

struct recording_progress trace_keeper_progress(TraceKeeper *keeper)
{
    struct recording_progress progress = event_pump_progress(keeper->pump);
    progress.bytes = etl_writer_size(keeper->writer) +
                     (keeper->options.flight ? flight_bytes(keeper->options.flight) : 0);
    return progress;
}
