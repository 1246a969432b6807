#include "pmu/sampling/relay.h"

#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

struct relay {
    struct channel *channels;
    size_t count;
    int epoll_fd, stop_fd, full_fd;
    pthread_t thread;
    int niceness;         /* the recorder's, which a new thread may not inherit */
    pthread_mutex_t lock; /* for the kernel's rings, and the writing end of the spills */
};

/* Returns whether a spill wants to be read. It allocates nothing, so a fork can come at any time.
 */
static bool move_all(Relay *relay, bool may_rewind)
{
    bool is_filling = false;
    pthread_mutex_lock(&relay->lock);
    for (size_t i = 0; i < relay->count; i++) {
        struct channel *channel = &relay->channels[i];
        if (may_rewind)
            ring_rewind(&channel->spill);
        is_filling |= ring_move(&channel->ring, &channel->spill) >= channel->spill.size / 4;
    }
    pthread_mutex_unlock(&relay->lock);
    return is_filling;
}

static void *run(void *context)
{
    Relay *relay = context;
    setpriority(PRIO_PROCESS, 0, relay->niceness);
    for (eventfd_t stop; eventfd_read(relay->stop_fd, &stop) != 0;) {
        struct epoll_event ready[64];
        epoll_wait(relay->epoll_fd, ready, G_N_ELEMENTS(ready), -1);
        if (move_all(relay, false))
            eventfd_write(relay->full_fd, 1);
    }
    return NULL;
}

static void relay_free(Relay *relay)
{
    for (size_t i = 0; i < relay->count; i++)
        ring_unmap(&relay->channels[i].spill);
    close(relay->epoll_fd);
    close(relay->stop_fd);
    close(relay->full_fd);
    g_free(relay);
}

static bool start_without_signals(Relay *relay)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&relay->thread, NULL, run, relay) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

Relay *relay_start(struct channel *channels, size_t count, size_t spill_bytes)
{
    Relay *relay = g_new(Relay, 1);
    *relay = (Relay){channels,
                     count,
                     epoll_create1(EPOLL_CLOEXEC),
                     eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                     eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                     .niceness = getpriority(PRIO_PROCESS, 0)};
    pthread_mutexattr_t inheriting;
    pthread_mutexattr_init(&inheriting);
    pthread_mutexattr_setprotocol(&inheriting, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&relay->lock, &inheriting);

    bool is_ready = relay->full_fd >= 0 && epoll_ctl(relay->epoll_fd, EPOLL_CTL_ADD, relay->stop_fd,
                                                     &(struct epoll_event){.events = EPOLLIN}) == 0;
    for (size_t i = 0; is_ready && i < count; i++) {
        is_ready = ring_map_private(&channels[i].spill, spill_bytes) == 0;
        channel_watch(&channels[i], relay->epoll_fd);
    }
    if (!is_ready || !start_without_signals(relay))
        g_clear_pointer(&relay, relay_free);
    return relay;
}

void relay_stop(Relay *relay)
{
    eventfd_write(relay->stop_fd, 1);
    pthread_join(relay->thread, NULL);
    relay_free(relay);
}

void relay_watch(const Relay *relay, int epoll_fd)
{
    epoll_ctl(epoll_fd, EPOLL_CTL_ADD, relay->full_fd,
              &(struct epoll_event){.events = EPOLLIN | EPOLLET});
}

void relay_catch_up(Relay *relay)
{
    move_all(relay, true);
}
