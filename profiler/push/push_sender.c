#include "profiler/push/push_sender.h"

#include <inttypes.h>
#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "base/readable.h"
#include "base/time_units.h"
#include "pmu/backend.h"
#include "profiler/analysis/findings/findings.h"
#include "profiler/analysis/load/load.h"
#include "profiler/output/export/gzip.h"
#include "profiler/output/export/otlp.h"
#include "profiler/push/push_bookmark.h"
#include "profiler/push/push_client.h"
#include "profiler/record/windows/window_files.h"

#define FIRST_DELAY_NS SECOND
#define LONGEST_DELAY_NS (60 * SECOND)
#define LONGEST_ASKED_DELAY_S 3600
#define PATIENCE_AT_THE_END_NS (5 * SECOND)

enum {
    NICENESS = 10
};

struct sender {
    struct push_sender_options options; /* whose two numbers move on */
    PushClient *client;
    int socket;
    uint64_t deadline; /* 0 until the recording is over */
    uint64_t retry_due, delay;
    GBytes *body;  /* of the next window, while it is tried again */
    GArray *found; /* the numbers of the files that were there at the start */
    uint64_t last_found, accepted, rejected, unreadable, dropped, dropped_when_said;
    char last_said[sizeof((struct push_answer){0}.why)];
};

bool push_sender_is_ready(int socket)
{
    return recv(socket, &(char){0}, 1, 0) == 1;
}

/* One that finds no room is made up for by the next, and the last by the end of the socket. */
void push_sender_tell(int socket, uint64_t written)
{
    send(socket, &written, sizeof(written), MSG_DONTWAIT | MSG_NOSIGNAL);
}

static bool exists(const struct sender *sender, uint64_t number)
{
    g_autofree char *path = window_files_path(sender->options.path, number);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void listen_for(struct sender *sender, int milliseconds)
{
    for (struct pollfd socket = {sender->deadline ? -1 : sender->socket, POLLIN};
         poll(&socket, 1, milliseconds) > 0; milliseconds = 0) {
        if (recv(sender->socket, &sender->options.written, sizeof(uint64_t), 0) > 0)
            continue;
        sender->deadline = pmu_now() + PATIENCE_AT_THE_END_NS;
        sender->retry_due =
            sender->delay ? 0 : sender->retry_due; /* unless the server has set it */
        while (exists(sender, sender->options.written + 1))
            sender->options.written++;
        return;
    }
}

static void go_past(struct sender *sender)
{
    g_clear_pointer(&sender->body, g_bytes_unref);
    sender->options.sent++;
}

/* Of the numbers above `first` and below `next`. Before our start, some may have had no window. */
static uint64_t count_windows(const struct sender *sender, uint64_t first, uint64_t next)
{
    uint64_t count = next - 1 - MIN(MAX(first, sender->last_found), next - 1);
    for (guint i = 0; i < sender->found->len; i++) {
        uint64_t number = g_array_index(sender->found, uint64_t, i);
        count += number > first && number < next && number <= sender->last_found;
    }
    return count;
}

static void drop_deleted(struct sender *sender)
{
    uint64_t first = sender->options.sent;
    if (first == sender->options.written || exists(sender, first + 1))
        return;
    uint64_t next =
        MIN(window_files_first_above(sender->options.path, first + 1), sender->options.written + 1);
    g_clear_pointer(&sender->body, g_bytes_unref);
    sender->options.sent = next - 1;
    sender->dropped += count_windows(sender, first, next);
    push_bookmark_write(sender->options.path, sender->options.sent);
    /* It is said less and less often, so that a long outage does not fill a log. */
    if (sender->dropped < MAX(2 * sender->dropped_when_said, 1))
        return;
    sender->dropped_when_said = sender->dropped;
    sender->options.say("%s window%s dropped so far: gone from the disk before %s took %s.",
                        readable_count(sender->dropped).text,
                        sender->dropped == 1 ? " was" : "s were", sender->options.settings->server,
                        sender->dropped == 1 ? "it" : "them");
}

/* NULL for a file that is damaged, or only has the name of a window. */
static GBytes *make_body(const struct sender *sender, uint64_t number)
{
    g_autofree char *path = window_files_path(sender->options.path, number);
    g_autoptr(Profile) profile = load_profile(path, NULL, NULL);
    if (!profile || profile->extent.series.number != number)
        return NULL;
    g_autoptr(Assessment) assessment = findings_assess(profile, NULL);
    const PushSettings *settings = sender->options.settings;
    g_autoptr(GBytes) text =
        otlp_build(profile, assessment,
                   &(struct otlp_options){settings->labels, sender->options.has_command_lines});
    return settings->compress ? gzipped(g_bytes_get_data(text, NULL), g_bytes_get_size(text))
                              : g_steal_pointer(&text);
}

/* The same trouble is told once, until something else has happened. */
static void tell_of(struct sender *sender, uint64_t number, const struct push_answer *answer)
{
    const char *server = sender->options.settings->server;
    if (g_str_equal(sender->last_said, answer->why))
        return;
    g_strlcpy(sender->last_said, answer->why, sizeof(sender->last_said));
    if (answer->result == PUSH_TRY_AGAIN)
        sender->options.say("cannot send window %" PRIu64 " to %s (%s). Windows wait on disk.",
                            number, server, answer->why);
    else if (answer->result != PUSH_ACCEPTED)
        sender->options.say("%s rejected window %" PRIu64 " (%s). It is not sent again.", server,
                            number, answer->why);
    else if (*answer->why)
        sender->options.say("%s took window %" PRIu64 " with a warning: %s", server, number,
                            answer->why);
    else if (!sender->options.is_quiet)
        sender->options.say("%s takes windows again.", server);
}

static void put_off(struct sender *sender, uint64_t asked_s)
{
    sender->delay = asked_s ? 0 : CLAMP(2 * sender->delay, FIRST_DELAY_NS, LONGEST_DELAY_NS);
    /* At random, so that a fleet does not come back all at once. */
    sender->retry_due = pmu_now() + MIN(asked_s, LONGEST_ASKED_DELAY_S) * SECOND +
                        (uint64_t)((double)sender->delay * g_random_double_range(0.5, 1));
}

static void give_up_on_file(struct sender *sender, uint64_t number)
{
    g_autofree char *path = window_files_path(sender->options.path, number);
    sender->options.say("cannot send %s: it does not read as window %" PRIu64 ".", path, number);
    sender->unreadable++;
    go_past(sender);
    push_bookmark_write(sender->options.path, number);
}

static void send_next(struct sender *sender)
{
    uint64_t number = sender->options.sent + 1;
    if (!sender->body && !(sender->body = make_body(sender, number))) {
        if (exists(sender, number))
            give_up_on_file(sender, number);
        return;
    }
    struct push_answer answer = push_client_post(sender->client, sender->body);
    tell_of(sender, number, &answer);
    if (answer.result == PUSH_TRY_AGAIN) {
        put_off(sender, answer.wait_s);
        return;
    }
    sender->accepted += answer.result == PUSH_ACCEPTED;
    sender->rejected += answer.result != PUSH_ACCEPTED;
    sender->delay = 0;
    sender->deadline = sender->deadline ? pmu_now() + PATIENCE_AT_THE_END_NS : 0;
    go_past(sender);
    push_bookmark_write(sender->options.path, number);
    malloc_trim(0);
}

static void conclude(const struct sender *sender)
{
    uint64_t waiting = sender->options.written - sender->options.sent;
    g_autoptr(GString) trouble = g_string_new(NULL);
    if (sender->rejected)
        g_string_append_printf(trouble, "; %" PRIu64 " rejected, in whole or in part",
                               sender->rejected);
    if (sender->unreadable)
        g_string_append_printf(trouble, "; %" PRIu64 " unreadable", sender->unreadable);
    if (sender->dropped)
        g_string_append_printf(trouble, "; %" PRIu64 " dropped", sender->dropped);
    if (waiting)
        g_string_append_printf(trouble, "; %" PRIu64 " left on disk for the next start", waiting);
    if (trouble->len || !sender->options.is_quiet)
        sender->options.say("sent %s window%s to %s%s", readable_count(sender->accepted).text,
                            plural(sender->accepted), sender->options.settings->server,
                            trouble->str);
}

int push_sender_run(void *context, int socket)
{
    struct sender sender = {*(const struct push_sender_options *)context, .socket = socket};
    g_autoptr(GError) error = NULL;
    sender.client = push_client_new(sender.options.settings, &error);
    if (!sender.client) {
        sender.options.say("%s", error->message);
        return 1;
    }
    g_autoptr(GArray) found = sender.found = window_files_list(sender.options.path);
    sender.last_found = sender.options.written;
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    send(socket, "", 1, MSG_NOSIGNAL);
    for (;;) {
        drop_deleted(&sender);
        bool has_work = sender.options.sent < sender.options.written;
        uint64_t now = pmu_now();
        if (sender.deadline && (!has_work || MAX(sender.retry_due, now) > sender.deadline))
            break;
        int wait_ms =
            has_work ? (int)((sender.retry_due - MIN(sender.retry_due, now) + MS - 1) / MS) : -1;
        if (wait_ms == 0)
            send_next(&sender);
        listen_for(&sender, wait_ms);
    }
    conclude(&sender);
    return 0;
}
