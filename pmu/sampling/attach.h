/*
 * Attaching to running processes without stopping them.
 *
 * A thread that is created while we attach has inherited its creator's events, if those were open
 * by then, and else has none. The switch events tell which: they are opened last, so a thread for
 * which a switch record appears has everything. Any other gets events of its own.
 *
 * One that is created in between inherits only a part, and would then be counted twice. The task
 * events are opened first, so its fork record gives it away. Closing the creator's events takes the
 * inherited copies with them, and the next round starts afresh.
 */
#pragma once

#include "pmu/sampling/record.h"
#include "pmu/target.h"

struct attach_steps {
    /* Opens all events on one thread. Returns 0 or an errno. */
    int (*open_thread)(void *context, pid_t tid);
    void (*close_thread)(void *context, pid_t tid);
    /* Passes the records so far to attachments_admit(), and throws them away. */
    void (*observe)(void *context);
    void *context;
};

typedef struct attachments Attachments;

Attachments *attachments_new(void);
void attachments_free(Attachments *attachments);

/*
 * Adds each process to `attached`, or to `refused` if it is a descendant that we may not profile.
 * Returns 0 or an errno, with the process at fault in `failed_pid`. EAGAIN means that its threads
 * kept ending before they were caught.
 */
int attachments_open(Attachments *attachments, const struct pmu_target *target,
                     const struct attach_steps *steps, GArray *attached, GArray *refused,
                     pid_t *failed_pid);

/* False for a record that another attachment delivers too. */
bool attachments_admit(Attachments *attachments, const struct task_event *record);

/* An array of pid_t; empty if the process is gone. */
GArray *pmu_list_threads(pid_t pid);
