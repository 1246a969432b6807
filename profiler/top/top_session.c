#include "profiler/top/top_session.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "profiler/analysis/findings/findings.h"
#include "profiler/output/text/text_report.h"
#include "profiler/top/top_keys.h"
#include "profiler/top/top_past.h"

struct session {
    const struct top_session_options *options;
    TopPast *past;
    Profile *profile; /* that is shown; NULL at first */
    Assessment *assessment;
    bool has_news, is_over;
    struct top_state state;
};

static bool is_readable(int fd)
{
    return poll(&(struct pollfd){fd, POLLIN}, 1, 0) > 0;
}

/* Takes all that are there, so that a slow screen skips pictures and does not fall behind. */
static void take_parts(struct session *session, int socket)
{
    while (!session->is_over && is_readable(socket)) {
        struct part_note note;
        int fd = part_feed_receive(socket, &note);
        session->is_over = fd < 0 || note.is_last;
        session->has_news |= fd >= 0;
        if (fd >= 0)
            top_past_add(session->past, fd, &note);
        if (top_past_is_saving(session->past))
            part_feed_ask(socket);
    }
}

static void reload(struct session *session)
{
    Profile *profile = top_past_load(session->past, NULL);
    session->has_news = false;
    if (!profile)
        return;
    g_clear_pointer(&session->assessment, assessment_free);
    g_clear_pointer(&session->profile, profile_free);
    session->profile = profile;
    session->assessment = findings_assess(profile, NULL);
}

static bool print_table(const struct session *session)
{
    struct view_request request = {{NULL, -1, -1}};
    const struct view *view = view_find("functions");
    g_autoptr(Table) rows = view_build(view, session->profile, &request, NULL);
    text_report_print(session->profile, session->assessment, view, &request, rows,
                      session->options->limit ? session->options->limit : SIZE_MAX);
    return fflush(stdout) == 0;
}

/* It ends when its reader has gone, as behind `| head`. */
static void print_tables(struct session *session, int socket)
{
    for (bool is_first = true; !session->is_over; is_first = false) {
        struct pollfd watched[] = {{socket, POLLIN}, {STDOUT_FILENO}};
        poll(watched, G_N_ELEMENTS(watched), -1);
        take_parts(session, socket);
        if (watched[1].revents || !session->has_news)
            return;
        reload(session);
        if (!is_first)
            putchar('\n');
        if (session->profile && !print_table(session))
            return;
    }
}

static void draw(struct session *session)
{
    struct top_state *state = &session->state;
    char *news = top_past_take_news(session->past);
    if (news) {
        g_free(state->message);
        state->message = news;
    }
    if (session->profile)
        top_keys_rebuild(state, session->profile);
    g_autofree char *prompt =
        state->is_typing ? g_strconcat("/", state->choices.search, NULL) : NULL;
    top_screen_draw(state->scene,
                    &(struct top_frame){session->profile ? session->profile->recording.command : "",
                                        session->assessment, prompt ? prompt : state->message,
                                        state->is_paused, state->cursor});
}

/* False if the user wants to leave. */
static bool take_keys(struct session *session, int socket)
{
    for (int key; (key = top_screen_key()) != TOP_KEY_NONE;) {
        enum top_wish wish = top_keys_apply(&session->state, key);
        if (wish == TOP_WISH_TO_LEAVE)
            return false;
        if (wish == TOP_WISH_TO_SAVE && session->profile) {
            top_past_save(session->past);
            part_feed_ask(socket);
        }
        draw(session);
    }
    return true;
}

static void finish_saving(struct session *session, int socket)
{
    while (top_past_is_saving(session->past) && !session->is_over) {
        poll(&(struct pollfd){socket, POLLIN}, 1, -1);
        take_parts(session, socket);
    }
    top_past_stop_waiting(session->past);
    g_autofree char *news = top_past_take_news(session->past);
    if (news)
        session->options->say("%s", news);
}

/* A resize interrupts the poll, and then comes as a key. */
static void interact(struct session *session, int socket)
{
    top_screen_open();
    for (bool goes_on = true; goes_on && !session->is_over;) {
        if (session->has_news && !session->state.is_paused)
            reload(session);
        draw(session);
        struct pollfd watched[] = {{socket, POLLIN}, {STDIN_FILENO, POLLIN}};
        poll(watched, G_N_ELEMENTS(watched), -1);
        take_parts(session, socket);
        goes_on =
            !(watched[1].revents & (POLLHUP | POLLERR | POLLNVAL)) && take_keys(session, socket);
    }
    top_screen_close();
    finish_saving(session, socket);
    if (session->is_over && session->has_news)
        reload(session);
    if (session->is_over && session->profile)
        print_table(session);
}

int top_session_run(void *context, int socket)
{
    const struct top_session_options *options = context;
    g_autoptr(TopPast) past = top_past_new(options->shown_ns, options->saved_ns, options->path);
    struct session session = {options, past};
    (options->is_interactive ? interact : print_tables)(&session, socket);
    return 0;
}
