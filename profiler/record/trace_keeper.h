/*
 * Decides when the records of a recording reach its file: it flushes once a second, ends the trace
 * at --max-size, and turns the parts of --keep, --every and `top`. It runs the event pump in
 * between.
 */
#pragma once

#include "profiler/record/event_pump.h"
#include "profiler/record/windows/part_feed.h"
#include "profiler/system/load.h"
#include "profiler/trace/etl_writer.h"
#include "profiler/trace/flight.h"

struct trace_keeper_options {
    struct event_pump_options events;
    const struct load *load; /* NULL unless the target is running beside us */
    bool compress;
    Flight *flight;      /* NULL unless the trace goes there */
    PartFeed *feed;      /* likewise */
    uint64_t stretch_ns; /* that a trace of the flight or the feed covers */
    uint64_t most_bytes; /* of a file; 0: no limit */
};

typedef struct trace_keeper TraceKeeper;

/* Writes the start of the trace to `fd`. */
TraceKeeper *trace_keeper_new(const struct trace_keeper_options *options, int fd, GError **error);
void trace_keeper_free(TraceKeeper *keeper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceKeeper, trace_keeper_free)

/* Drains the source, and once a second flushes the trace. False if it can no longer be written. */
bool trace_keeper_work(TraceKeeper *keeper, GError **error);

/* Whether the file is so near its limit that only the closing records still fit. */
bool trace_keeper_is_full(const TraceKeeper *keeper);

/* Has the flight brought up to date, names included. trace_keeper_flight_is_ready() says once when.
 */
void trace_keeper_prepare_flight(TraceKeeper *keeper);
bool trace_keeper_flight_is_ready(TraceKeeper *keeper);

/* As for flight_write(). */
struct etl_writer_options trace_keeper_flight_options(const TraceKeeper *keeper);

/* Writes the flight's whole trace to `fd`. */
bool trace_keeper_write_flight(TraceKeeper *keeper, int fd, GError **error);

/* How long trace_keeper_work() may be put off. */
int trace_keeper_patience_ms(const TraceKeeper *keeper);

/*
 * Ends sampling. `exit` is NULL unless there is a command and it has ended. Only names can
 * follow, for as long as `naming` shows in the progress.
 */
void trace_keeper_stop(TraceKeeper *keeper, const struct command_exit *exit, bool is_cut_short);

/* As namer_skip_downloads(). */
bool trace_keeper_skip_downloads(TraceKeeper *keeper);

/* Gives up on outstanding names, and marks the trace as finished, or makes the flight ready. */
bool trace_keeper_finish(TraceKeeper *keeper, GError **error);

struct recording_progress trace_keeper_progress(TraceKeeper *keeper);
bool trace_keeper_has_lost_samples(const TraceKeeper *keeper);
