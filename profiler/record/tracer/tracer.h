/*
 * The tracer is a process that samples the target by ptrace, for where perf_event is refused.
 *
 * It is the command's parent and takes in its orphans, since Yama lets a process trace only its
 * descendants. It is a process of its own so that no thread stays stopped, and no system call stays
 * half mended, when the recorder is busy, suspended or killed. This is the recorder's end of it.
 */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "profiler/record/runtimes/python/python_sites.h"
#include "profiler/record/tracer/mail.h"

struct tracer_options {
    uint64_t period_ns;  /* 0: it only counts, and stops nobody */
    bool is_rate_chosen; /* by the user, so that it may cost more */
    bool stacks, waits;
    bool passes_snapshots; /* the command's SIGUSR1 to its parent goes on to the recorder */

    /* Either the command, which this runs in a new process and never returns from, */
    void (*run_command)(void *context);
    void *context;
    /* or running processes. */
    const GArray *pids; /* of pid_t */
    bool no_children;

    const PythonSites *python_sites; /* set by tracer_new() */
};

struct tracer_totals {
    uint64_t cpu_time; /* without what was hidden */
    uint64_t cpu_time_before;
    uint64_t minor_faults, major_faults, switches;
    uint64_t held_time; /* for which samples kept threads standing */
    uint32_t doubtful_execs, cut_calls;
    uint64_t unaccounted_time;

    /* In processes that could not be stopped. The last three are of the busiest. */
    uint64_t hidden_time;
    uint32_t hidden_processes;
    uint64_t most_hidden_time;
    uint32_t hidden_cause;
    char hidden_name[16];
};

typedef struct tracer Tracer;

/* Fails with the reason if the system does not permit it. A command is then dismissed. */
Tracer *tracer_new(const struct tracer_options *options, GError **error);

/* It stays until the command has ended and all threads are let go. */
void tracer_free(Tracer *tracer);

pid_t tracer_command(const Tracer *tracer);
struct mail *tracer_mail(Tracer *tracer);
PythonSites *tracer_python_sites(const Tracer *tracer);

/* Each of these two delivers all events up to that moment. */
void tracer_start(Tracer *tracer, task_event_handler *handler, void *context);
void tracer_stop(Tracer *tracer, task_event_handler *handler, void *context);

/* They stay as they are after the stop. */
const struct tracer_totals *tracer_read_totals(Tracer *tracer);

/* Somebody has killed it before the stop. */
bool tracer_is_lost(const Tracer *tracer);

/* As wait4() on the command, with WNOHANG. SIGCHLD comes when it has ended. */
bool tracer_reap(Tracer *tracer, int *status, struct rusage *usage);
