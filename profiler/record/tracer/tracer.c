#include "profiler/record/tracer/tracer.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "profiler/record/record_error.h"
#include "profiler/record/tracer/tracer_parts.h"

struct tracer {
    pid_t pid;
    int control; /* -1 once it is gone */
    struct mail mail;
    struct tracer_news news; /* the latest */
    bool is_stopped, is_lost;
    PythonSites *python_sites;
};

/* False if none has come. */
static bool take_news(Tracer *tracer, int flags)
{
    struct tracer_news news;
    ssize_t size = TEMP_FAILURE_RETRY(recv(tracer->control, &news, sizeof(news), flags));
    if (size == sizeof(news)) {
        tracer->news = news;
    } else if (tracer->control >= 0 && (size >= 0 || errno != EAGAIN)) {
        close(tracer->control);
        tracer->control = -1;
        tracer->is_lost = !tracer->is_stopped;
    }
    return size == sizeof(news);
}

static void await_answer(Tracer *tracer)
{
    while (take_news(tracer, 0) && !tracer->news.is_answer)
        continue;
}

static void give_order(Tracer *tracer, enum tracer_order order)
{
    send(tracer->control, &order, sizeof(order), MSG_NOSIGNAL);
    await_answer(tracer);
}

static void spawn(Tracer *tracer, const struct tracer_options *options)
{
    int control[2] = {-1, -1};
    int mail[2] = {-1, -1};
    bool has_sockets = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control) == 0 &&
                       socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, mail) == 0;
    tracer->pid = has_sockets ? fork() : -1;
    tracer->news.permission =
        (struct permission){PERMISSION_NO_PROCESS, .detail = tracer->pid < 0 ? errno : ESRCH};
    int unused = tracer->pid == 0 ? 0 : 1;
    if (control[unused] >= 0)
        close(control[unused]);
    if (mail[unused] >= 0)
        close(mail[unused]);
    if (tracer->pid == 0)
        tracer_run(options, control[1], mail[1]);
    tracer->control = control[0];
    tracer->mail = mail_open(mail[0]);
}

Tracer *tracer_new(const struct tracer_options *options, GError **error)
{
    Tracer *tracer = g_new0(Tracer, 1);
    struct tracer_options whole = *options;
    whole.python_sites = tracer->python_sites = python_sites_new();
    spawn(tracer, &whole);
    await_answer(tracer);
    if (tracer->news.permission.problem != PERMISSION_GRANTED) {
        g_autofree char *reason = permission_explain(tracer->news.permission);
        g_set_error_literal(error, RECORD_ERROR, RECORD_ERROR_NOT_TRACED, reason);
        tracer_free(tracer);
        return NULL;
    }
    /* Should the tracer be killed, the command comes to us, and we still learn its status. */
    if (options->run_command)
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    return tracer;
}

void tracer_free(Tracer *tracer)
{
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    give_order(tracer, TRACER_QUIT);
    if (tracer->pid > 0 && (tracer->control < 0 || tracer->news.is_leaving))
        waitpid(tracer->pid, NULL, 0);
    if (tracer->control >= 0)
        close(tracer->control);
    mail_close(&tracer->mail);
    python_sites_free(tracer->python_sites);
    g_free(tracer);
}

pid_t tracer_command(const Tracer *tracer)
{
    return tracer->news.command;
}

struct mail *tracer_mail(Tracer *tracer)
{
    return &tracer->mail;
}

PythonSites *tracer_python_sites(const Tracer *tracer)
{
    return tracer->python_sites;
}

void tracer_start(Tracer *tracer, task_event_handler *handler, void *context)
{
    give_order(tracer, TRACER_START);
    mail_wait_for_answer(&tracer->mail, handler, context);
}

void tracer_stop(Tracer *tracer, task_event_handler *handler, void *context)
{
    if (tracer->is_stopped)
        return;
    give_order(tracer, TRACER_STOP);
    mail_wait_for_answer(&tracer->mail, handler, context);
    tracer->is_stopped = true;
}

const struct tracer_totals *tracer_read_totals(Tracer *tracer)
{
    if (!tracer->is_stopped)
        give_order(tracer, TRACER_READ);
    return &tracer->news.totals;
}

bool tracer_is_lost(const Tracer *tracer)
{
    return tracer->is_lost;
}

bool tracer_reap(Tracer *tracer, int *status, struct rusage *usage)
{
    while (take_news(tracer, MSG_DONTWAIT))
        continue;
    *status = tracer->news.status;
    *usage = tracer->news.usage;
    pid_t command = tracer->news.command;
    return tracer->news.has_command_ended ||
           (tracer->control < 0 && wait4(command, status, WNOHANG, usage) == command);
}
