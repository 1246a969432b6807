/*
 * Attaching to running processes without stopping them.
 *
 * A thread that is created while we attach has inherited its creator's events, if those were open
 * by then, and else has none. The switch events tell which: they are opened last, so a thread for
 * which a switch record appears has everything. Any other gets events of its own. The rare one that
 * had inherited a part is then recorded twice, and only one attachment's records are let through.
 */
#pragma once

#include <glib.h>
#include <sys/types.h>

#include "pmu/record.h"

struct attach_steps {
    /* Opens all events on one thread. Returns 0 or an errno. */
    int (*open_thread)(void *context, pid_t tid);
    /* Passes the records so far to attachments_admit(), and throws them away. */
    void (*observe)(void *context);
    void *context;
};

typedef struct attachments Attachments;

Attachments *attachments_new(void);
void attachments_free(Attachments *attachments);

/* Returns 0 or an errno, with the process at fault in `failed_pid`. */
int attachments_open(Attachments *attachments, const GArray *pids, const struct attach_steps *steps,
                     pid_t *failed_pid);

/* False for a record that another attachment delivers too. */
bool attachments_admit(Attachments *attachments, const struct pmu_record *record);

/* An array of pid_t; empty if the process is gone. */
GArray *pmu_list_threads(pid_t pid);
