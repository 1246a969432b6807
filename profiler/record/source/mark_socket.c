#include "profiler/record/source/mark_socket.h"

#include <poll.h>

#include "include/truecycle/mark.h"
#include "pmu/backend.h"

enum {
    QUEUE_LENGTH = 4096,
    MOST_SILENT = 256, /* connections whose message is still to come */
};

struct mark {
    uint64_t time; /* its own, unless that lies ahead */
    uint32_t pid, uid;
    size_t depth;
    struct truecycle_mark_message message;
};

struct mark_socket {
    int listener;
    GQueue silent; /* descriptors */
    GQueue received;
};

MarkSocket *mark_socket_listen(void)
{
    g_autofree char *name = g_strdup_printf("truecycle-%08x%08x", g_random_int(), g_random_int());
    struct sockaddr_un address = {AF_UNIX};
    size_t length = g_strlcpy(address.sun_path + 1, name, sizeof(address.sun_path) - 1);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return NULL;
    if (bind(fd, (struct sockaddr *)&address,
             (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length)) < 0 ||
        listen(fd, QUEUE_LENGTH) < 0) {
        close(fd);
        return NULL;
    }
    g_setenv(TRUECYCLE_MARK_VARIABLE, name, true);
    MarkSocket *marks = g_new0(MarkSocket, 1);
    marks->listener = fd;
    return marks;
}

static void close_pointer(void *fd)
{
    close(GPOINTER_TO_INT(fd));
}

void mark_socket_free(MarkSocket *marks)
{
    close(marks->listener);
    g_queue_clear_full(&marks->silent, close_pointer);
    g_queue_clear_full(&marks->received, g_free);
    g_free(marks);
}

static void read_message(MarkSocket *marks, int fd)
{
    const ssize_t least = offsetof(struct truecycle_mark_message, frames);
    g_autofree struct mark *mark = g_new0(struct mark, 1);
    ssize_t size = recv(fd, &mark->message, sizeof(mark->message), MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN) {
        g_queue_push_tail(&marks->silent, GINT_TO_POINTER(fd));
        if (marks->silent.length > MOST_SILENT)
            close_pointer(g_queue_pop_head(&marks->silent));
        return;
    }
    struct ucred sender;
    if (size >= least && mark->message.version == 1 && mark->message.kind <= TRUECYCLE_MARK_END &&
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &sender, &(socklen_t){sizeof(sender)}) == 0) {
        mark->pid = (uint32_t)sender.pid;
        mark->uid = sender.uid;
        mark->time = MIN(mark->message.time, pmu_now());
        mark->depth = (size_t)(size - least) / sizeof(void *);
        mark->message.text[sizeof(mark->message.text) - 1] = 0;
        GList *earlier = marks->received.tail;
        while (earlier && ((struct mark *)earlier->data)->time > mark->time)
            earlier = earlier->prev;
        g_queue_insert_after(&marks->received, earlier, g_steal_pointer(&mark));
    }
    close(fd);
}

bool mark_socket_receive(MarkSocket *marks)
{
    for (guint left = marks->silent.length; left > 0; left--)
        read_message(marks, GPOINTER_TO_INT(g_queue_pop_head(&marks->silent)));
    /* accept4() makes a socket and destroys it again even when nobody has called. */
    if (poll(&(struct pollfd){marks->listener, POLLIN}, 1, 0) == 0)
        return false;
    int taken = 0;
    for (int fd; taken < QUEUE_LENGTH && marks->received.length < 2 * QUEUE_LENGTH &&
                 (fd = accept4(marks->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;
         taken++)
        read_message(marks, fd);
    return taken == QUEUE_LENGTH;
}

void mark_socket_discard(MarkSocket *marks)
{
    mark_socket_receive(marks);
    g_queue_clear_full(&marks->received, g_free);
}

void mark_socket_deliver_until(MarkSocket *marks, uint64_t time, task_event_handler *handler,
                               void *context)
{
    while (marks->received.head && ((struct mark *)marks->received.head->data)->time <= time) {
        g_autofree struct mark *mark = g_queue_pop_head(&marks->received);
        const struct truecycle_mark_message *message = &mark->message;
        uint64_t addresses[G_N_ELEMENTS(message->frames)];
        size_t depth = 0;
        for (size_t i = 1; i < mark->depth; i++) /* the first is the header's own */
            addresses[depth++] = (uintptr_t)message->frames[i];
        handler(context,
                &(struct task_event){
                    mark->time, EVENT_MARK, .pid = mark->pid, .tid = message->tid,
                    .mark = {message->kind, message->dropped, message->text, addresses, depth,
                             mark->depth == G_N_ELEMENTS(message->frames), mark->uid}});
    }
}
