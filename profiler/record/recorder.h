/*
 * Turns the sampler's records into a trace: pmu -> tasks, unwinder and namer -> writer.
 * It does what it is told; recording.h decides when.
 */
#pragma once

#include "pmu/sampler.h"
#include "profiler/record/convert/preamble.h"
#include "profiler/record/counter_readings.h"
#include "profiler/record/marks.h"
#include "profiler/trace/flight.h"

struct recorder_options {
    struct preamble preamble;
    uid_t uid;
    Marks *marks;        /* may be NULL */
    Flight *flight;      /* NULL unless the trace goes there */
    uint64_t most_bytes; /* of a file; 0: no limit */
};

/* The figures of a recording so far. */
struct recorder_progress {
    uint64_t elapsed_ns, cpu_time_ns;
    uint64_t samples, broken_stacks;
    uint64_t lost_samples, lost_records, throttles;
    uint64_t bytes;
    unsigned survivors; /* processes that outlived the command */
    struct counter_alarm alarm;
    int64_t downloaded; /* of the debug file that debuginfod is asked for, or -1 */
    const char *naming; /* the module that the symbol helper is reading, or NULL */
};

typedef struct recorder Recorder;

/* Writes the start of the trace to `fd`. The epoll instance is woken when there is work. */
Recorder *recorder_new(const struct recorder_options *options, PmuSampler *sampler, int fd,
                       int epoll_fd, GError **error);
void recorder_free(Recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)

/* Drains the rings, and once a second flushes the trace. False if it can no longer be written. */
bool recorder_work(Recorder *recorder, GError **error);

/* Whether the file is so near its limit that only the closing records still fit. */
bool recorder_is_full(const Recorder *recorder);

/* Has the flight brought up to date, names included. recorder_flight_is_ready() says once when. */
void recorder_prepare_flight(Recorder *recorder);
bool recorder_flight_is_ready(Recorder *recorder);

/* As for flight_write(). */
struct etl_writer_options recorder_flight_options(const Recorder *recorder);

/* Writes the flight's whole trace to `fd`, which uses it up. */
bool recorder_write_flight(Recorder *recorder, int fd, GError **error);

/* How long recorder_work() may be put off. */
int recorder_patience_ms(const Recorder *recorder);

/*
 * Ends sampling. `exit` is NULL unless there is a command and it has ended. Only names can
 * follow, for as long as `naming` shows in the progress.
 */
void recorder_stop(Recorder *recorder, const struct command_exit *exit, bool is_cut_short);

/* As namer_skip_downloads(). */
bool recorder_skip_downloads(Recorder *recorder);

/* Gives up on outstanding names, and marks the trace as finished, or makes the flight ready. */
bool recorder_finish(Recorder *recorder, GError **error);

struct recorder_progress recorder_progress(Recorder *recorder);
bool recorder_has_lost_samples(const Recorder *recorder);
