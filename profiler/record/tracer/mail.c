#include "profiler/record/tracer/mail.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PARTS = 3,
    RECEIVED_AT_ONCE = 256 << 10,
    MOST_RECEIVES_IN_A_ROW = 64,
};

enum letter_kind {
    LETTER_EVENT,
    LETTER_TIME,
    LETTER_ANSWER,
};

/* What the event points to follows it, each part padded to a whole word. */
struct letter {
    enum letter_kind kind;
    size_t sizes[PARTS];
    struct task_event event;
};

struct part {
    const void **place;
    size_t size;
};

static struct part text_part(const char **text, bool is_measured)
{
    return (struct part){(const void **)text, is_measured && *text ? strlen(*text) + 1 : 0};
}

/* The pointers of an event. Sizes can be measured only on the tracer's side. */
static void find_parts(struct task_event *event, bool is_measured, struct part parts[PARTS])
{
    struct event_sample *sample = &event->sample;
    memset(parts, 0, PARTS * sizeof(*parts));
    if (event->kind == EVENT_SAMPLE || event->kind == EVENT_SEEN_BLOCKED) {
        parts[0] = (struct part){(const void **)&sample->stack, sample->stack_size};
        parts[1] = (struct part){(const void **)&sample->user_chain,
                                 sample->user_chain_depth * sizeof(uint64_t)};
        parts[2] = (struct part){&sample->glance, sample->glance_size};
    } else if (event->kind == EVENT_NAME || event->kind == EVENT_EXEC) {
        parts[0] = text_part(&event->name, is_measured);
        parts[1] = text_part(&event->command_line, is_measured);
    } else if (event->kind == EVENT_LISTING) {
        parts[0] = text_part(&event->listing.text, is_measured);
    }
}

static size_t padded(size_t size)
{
    return (size + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
}

struct mail mail_open(int fd)
{
    return (struct mail){fd, g_byte_array_new()};
}

static void hang_up(struct mail *mail)
{
    if (mail->fd >= 0)
        close(mail->fd);
    mail->fd = -1;
}

void mail_close(struct mail *mail)
{
    hang_up(mail);
    g_clear_pointer(&mail->bytes, g_byte_array_unref);
}

static void put(struct mail *mail, struct letter letter, const struct part parts[PARTS])
{
    static const uint8_t padding[sizeof(uint64_t)];
    letter.event.time = mail->time = MAX(mail->time, letter.event.time);
    for (size_t i = 0; i < PARTS; i++)
        letter.sizes[i] = parts[i].size;
    g_byte_array_append(mail->bytes, (const uint8_t *)&letter, sizeof(letter));
    for (size_t i = 0; i < PARTS; i++) {
        if (parts[i].size == 0)
            continue;
        g_byte_array_append(mail->bytes, *parts[i].place, (guint)parts[i].size);
        g_byte_array_append(mail->bytes, padding, (guint)(padded(parts[i].size) - parts[i].size));
    }
}

void mail_put(struct mail *mail, const struct task_event *event)
{
    struct letter letter = {LETTER_EVENT, .event = *event};
    struct part parts[PARTS];
    find_parts(&letter.event, true, parts);
    put(mail, letter, parts);
    mail->is_urgent |= event->kind == EVENT_LISTING;
}

void mail_put_time(struct mail *mail, uint64_t time, bool answers)
{
    put(mail, (struct letter){answers ? LETTER_ANSWER : LETTER_TIME, .event.time = time},
        (struct part[PARTS]){0});
}

size_t mail_backlog(const struct mail *mail)
{
    return mail->bytes->len - mail->sent;
}

void mail_send(struct mail *mail)
{
    ssize_t size = send(mail->fd, mail->bytes->data + mail->sent, mail_backlog(mail),
                        MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size < 0 && errno != EAGAIN && errno != EINTR)
        hang_up(mail);
    mail->sent = mail->fd < 0 ? mail->bytes->len : mail->sent + (size_t)MAX(size, 0);
    mail->is_urgent = false;
    mail->is_overdue = mail_backlog(mail) > 0;
    if (mail->sent >= mail_backlog(mail)) {
        g_byte_array_remove_range(mail->bytes, 0, (guint)mail->sent);
        mail->sent = 0;
    }
}

/* Returns its size, or 0 if it has not come whole. */
static size_t open_letter(const uint8_t *bytes, size_t size, struct letter *letter)
{
    if (size < sizeof(*letter))
        return 0;
    memcpy(letter, bytes, sizeof(*letter));
    struct part parts[PARTS];
    find_parts(&letter->event, false, parts);
    size_t used = sizeof(*letter);
    for (size_t i = 0; i < PARTS; i++) {
        if (used + padded(letter->sizes[i]) > size)
            return 0;
        if (parts[i].place)
            *parts[i].place = letter->sizes[i] ? bytes + used : NULL;
        used += padded(letter->sizes[i]);
    }
    return used;
}

/* True if it has stopped at an answer. */
static bool deliver(struct mail *mail, task_event_handler *handler, void *context)
{
    struct letter letter;
    bool is_answered = false;
    size_t done = 0;
    for (size_t size; !is_answered && (size = open_letter(mail->bytes->data + done,
                                                          mail->bytes->len - done, &letter));
         done += size) {
        letter.event.time = mail->time = MAX(mail->time, letter.event.time);
        if (letter.kind == LETTER_EVENT)
            handler(context, &letter.event);
        is_answered = letter.kind == LETTER_ANSWER;
    }
    g_byte_array_remove_range(mail->bytes, 0, (guint)done);
    return is_answered;
}

static bool fetch(struct mail *mail, int flags)
{
    guint before = mail->bytes->len;
    g_byte_array_set_size(mail->bytes, before + RECEIVED_AT_ONCE);
    ssize_t size =
        TEMP_FAILURE_RETRY(recv(mail->fd, mail->bytes->data + before, RECEIVED_AT_ONCE, flags));
    if (size == 0 || (size < 0 && errno != EAGAIN))
        hang_up(mail);
    g_byte_array_set_size(mail->bytes, before + (guint)MAX(size, 0));
    return size > 0;
}

void mail_receive(struct mail *mail, task_event_handler *handler, void *context)
{
    for (int i = 0; i < MOST_RECEIVES_IN_A_ROW && fetch(mail, MSG_DONTWAIT); i++)
        deliver(mail, handler, context);
}

void mail_wait_for_answer(struct mail *mail, task_event_handler *handler, void *context)
{
    while (fetch(mail, 0) && !deliver(mail, handler, context))
        continue;
}
