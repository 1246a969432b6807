/*
 * Carries events from the tracer to the recorder, over a stream socket. The tracer never waits for
 * the recorder: what the socket does not take stays in its outbox.
 */
#pragma once

#include <glib.h>

#include "base/task_event.h"

/* One end. */
struct mail {
    int fd;            /* -1 once the other end is gone */
    GByteArray *bytes; /* not yet sent, or not yet delivered */
    size_t sent;       /* of those */
    uint64_t time;     /* no later event is stamped before this */
    bool is_overdue;   /* the socket did not take all */
    bool is_urgent;    /* it names files, which the recorder should open before they vanish */
};

struct mail mail_open(int fd);
void mail_close(struct mail *mail);

void mail_put(struct mail *mail, const struct task_event *event);

/* All events up to this time have been put. One that `answers` ends mail_wait_for_answer(). */
void mail_put_time(struct mail *mail, uint64_t time, bool answers);

/* Sends as much as the socket takes. */
void mail_send(struct mail *mail);

/* The bytes that wait to be sent. */
size_t mail_backlog(const struct mail *mail);

/* These deliver what has come, and move `time` on. */
void mail_receive(struct mail *mail, task_event_handler *handler, void *context);
void mail_wait_for_answer(struct mail *mail, task_event_handler *handler, void *context);
