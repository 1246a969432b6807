/*
 * Moves a source's events into the converter, with the command's marks among them, and adds what
 * the source only counts: CPU time, counters, and the work that it cannot see.
 */
#pragma once

#include "profiler/record/convert/preamble.h"
#include "profiler/record/progress.h"
#include "profiler/record/source/mark_socket.h"

struct event_pump_options {
    struct preamble preamble;
    EventSource *source;
    MarkSocket *marks;          /* may be NULL */
    const GArray *delayed_pids; /* the target's processes after a delay; NULL without one */
    uid_t uid;                  /* of the command */
    int epoll_fd;               /* is woken when there is work */
};

typedef struct event_pump EventPump;

/* Starts the source, unless that waits for the command's exec. */
EventPump *event_pump_new(const struct event_pump_options *options, EtlWriter *writer);
void event_pump_free(EventPump *pump);

/* Takes all events up to the present, and returns that time. */
uint64_t event_pump_drain(EventPump *pump);

/* How long that may be put off. */
int event_pump_patience_ms(const EventPump *pump);

/* As converter_write_totals(). The CPU time is read before the drain, so that it has its samples.
 */
void event_pump_write_totals(EventPump *pump, uint64_t now, uint64_t cpu_time, bool at_the_end);
void event_pump_write_counters(EventPump *pump, uint64_t now);

/* Ends sampling, and returns that time. `exit` is NULL unless there is a command and it has ended.
 */
uint64_t event_pump_stop(EventPump *pump, const struct command_exit *exit);

Converter *event_pump_converter(const EventPump *pump);

/* All but `bytes`. */
struct recording_progress event_pump_progress(const EventPump *pump);
