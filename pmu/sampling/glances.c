#include "pmu/sampling/glances.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/time_units.h"

enum {
    /* A thread that is not displaced at once keeps its CPU for far longer. */
    AT_ONCE_NS = 100 * MICROSECOND,
    LONGEST_HOLD_NS = MS, /* after which another CPU may well have taken the thread */
    LATEST_NS = 20 * MS,
    COMPARED_STACK_BYTES = 4096,
    LONGEST_WAIT_NS = 2 * MS, /* of the recorder, for a glance that is under way */
    SHORTEST_SLICE_NS = 100 * MICROSECOND,
    WAKES_BETWEEN_RESTS = 64,
    THREAD_STACK_BYTES = 512 << 10,
};

struct glance {
    uint64_t time;
    uint32_t tid;
    size_t size;
    uint64_t bytes[];
};

/* Those of one channel. */
struct pile {
    GMutex lock;
    GQueue glances;
    uint64_t looked_until; /* the time of the last sample that was dealt with */
    uint64_t position;     /* in the ring */
    bool is_watched;
};

struct effort {
    uint64_t time, cpu_time;
    unsigned wakes;
};

struct watcher {
    Glances *glances;
    size_t first_channel;
    pthread_t thread;
    bool is_started;
    pid_t tid;
};

struct glances {
    struct glancer glancer;
    struct channel *channels;
    size_t count, per_cpu;
    struct pile *piles;
    struct watcher *watchers;
    int epoll_fd, full_fd;
    bool is_on, is_stopping;
    struct glance *attached;
};

/* The recorder forks, and its child must not find a lock of GLib's held by one of these threads. */
static pthread_rwlock_t at_work = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static void before_fork(void)
{
    pthread_rwlock_wrlock(&at_work);
}

static void after_fork_in_parent(void)
{
    pthread_rwlock_unlock(&at_work);
}

static void after_fork_in_child(void)
{
    pthread_rwlock_init(&at_work, NULL);
}

static void guard_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

/* Real time needs privilege. From Linux 6.12 on, anybody who asks for a short slice goes first. */
static void ask_to_go_first(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t niceness;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } short_slice = {sizeof(short_slice), SCHED_OTHER, .runtime = SHORTEST_SLICE_NS};
    if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 2}) == 0)
        return;
    short_slice.niceness = nice(0);
    syscall(SYS_sched_setattr, 0, &short_slice, 0);
}

static bool has_same_stack(const struct glancer *glancer, const struct task_event *event)
{
    const struct event_sample *sample = &event->sample;
    uint8_t now[COMPARED_STACK_BYTES];
    size_t size = MIN(sample->stack_size, sizeof(now));
    return glancer->read_memory(event->tid, sample->registers[pmu_arch.stack_pointer], now, size) ==
               size &&
           memcmp(now, sample->stack, size) == 0;
}

static void look_at(Glances *glances, void *state, struct pile *pile,
                    const struct task_event *event)
{
    uint64_t delay = pmu_now() - event->time;
    if (event->sample.stack_size == 0 || delay > LATEST_NS)
        return;
    const GByteArray *seen = glances->glancer.look(state, event->pid, event->tid);
    /* One that has blocked may wake up on another CPU at any time. */
    bool is_held = event->kind != EVENT_BLOCK && delay <= AT_ONCE_NS &&
                   pmu_now() - event->time <= LONGEST_HOLD_NS;
    if (seen->len == 0 || (!is_held && !has_same_stack(&glances->glancer, event)))
        return;
    struct glance *glance = g_malloc(sizeof(*glance) + seen->len);
    *glance = (struct glance){event->time, event->tid, seen->len};
    memcpy(glance->bytes, seen->data, seen->len);
    g_mutex_lock(&pile->lock);
    g_queue_push_tail(&pile->glances, glance);
    g_mutex_unlock(&pile->lock);
}

static void look_at_news(const struct watcher *watcher, void *state, void *scratch)
{
    Glances *glances = watcher->glances;
    for (size_t i = watcher->first_channel; i < watcher->first_channel + glances->per_cpu; i++) {
        struct pile *pile = &glances->piles[i];
        struct task_event event;
        while (pile->is_watched &&
               channel_overhear(&glances->channels[i], &pile->position, scratch, &event)) {
            look_at(glances, state, pile, &event);
            __atomic_store_n(&pile->looked_until, event.time, __ATOMIC_RELEASE);
        }
        if (pile->is_watched && glances->epoll_fd >= 0 && channel_is_filling(&glances->channels[i]))
            eventfd_write(glances->full_fd, 1);
    }
}

/* Where our own threads are sampled, one of real-time priority could keep itself busy for ever. */
static void rest_if_due(struct effort *last)
{
    if (++last->wakes % WAKES_BETWEEN_RESTS != 0)
        return;
    struct timespec own;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
    uint64_t cpu_time = (uint64_t)own.tv_sec * SECOND + (uint64_t)own.tv_nsec;
    if (cpu_time - last->cpu_time > (pmu_now() - last->time) / 2)
        g_usleep((cpu_time - last->cpu_time) / MICROSECOND);
    *last = (struct effort){pmu_now(), cpu_time};
}

static void *watch(void *context)
{
    struct watcher *watcher = context;
    Glances *glances = watcher->glances;
    pthread_setname_np(pthread_self(), "glances");
    ask_to_go_first();
    __atomic_store_n(&watcher->tid, gettid(), __ATOMIC_RELEASE);

    sigset_t sampled;
    sigemptyset(&sampled);
    sigaddset(&sampled, SIGIO);
    void *state = NULL;
    void *scratch = NULL;
    struct effort effort = {0};
    for (bool is_stopping = false; !is_stopping;) {
        sigwaitinfo(&sampled, NULL);
        pthread_rwlock_rdlock(&at_work);
        state = state ? state : glances->glancer.open(glances->glancer.context);
        scratch = scratch ? scratch : g_malloc(UINT16_MAX);
        look_at_news(watcher, state, scratch);
        pthread_rwlock_unlock(&at_work);
        rest_if_due(&effort);
        is_stopping = __atomic_load_n(&glances->is_stopping, __ATOMIC_ACQUIRE);
    }
    glances->glancer.close(state);
    g_free(scratch);
    return NULL;
}

/* It moves to its CPU only when it is ready, since it might wait there behind the target. */
static void start_watcher(struct watcher *watcher)
{
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    sigset_t before;
    pthread_sigmask(SIG_SETMASK, &all, &before);
    watcher->is_started = pthread_create(&watcher->thread, &attributes, watch, watcher) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

static bool pin_watcher(const struct watcher *watcher, uint32_t number)
{
    while (watcher->is_started && !__atomic_load_n(&watcher->tid, __ATOMIC_ACQUIRE))
        g_usleep(1);
    cpu_set_t cpu;
    CPU_ZERO(&cpu);
    CPU_SET(number, &cpu);
    return watcher->is_started && sched_setaffinity(watcher->tid, sizeof(cpu), &cpu) == 0;
}

Glances *glances_start(const struct glancer *glancer, struct channel *channels, size_t count,
                       size_t per_cpu, bool at_extras, int epoll_fd)
{
    static pthread_once_t guarded = PTHREAD_ONCE_INIT;
    pthread_once(&guarded, guard_forks);
    Glances *glances = g_new(Glances, 1);
    *glances = (Glances){*glancer,
                         channels,
                         count,
                         per_cpu,
                         g_new0(struct pile, count),
                         g_new0(struct watcher, count / per_cpu),
                         epoll_fd,
                         eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, glances->full_fd,
                  &(struct epoll_event){.events = EPOLLIN | EPOLLET}) < 0)
        glances->epoll_fd = -1;
    for (size_t i = 0; i < count / per_cpu; i++) {
        glances->watchers[i] = (struct watcher){glances, i * per_cpu};
        start_watcher(&glances->watchers[i]);
    }
    for (size_t i = 0; i < count / per_cpu; i++) {
        bool is_pinned = pin_watcher(&glances->watchers[i], channels[i * per_cpu].cpu);
        for (size_t role = 0; role < per_cpu; role++)
            glances->piles[i * per_cpu + role].is_watched =
                is_pinned && (role == CHANNEL_SAMPLES || (role == CHANNEL_EXTRAS && at_extras));
    }
    return glances;
}

void glances_switch(Glances *glances, bool on)
{
    for (size_t i = 0; on != glances->is_on && i < glances->count; i++) {
        if (!glances->piles[i].is_watched)
            continue;
        channel_signal_stacks(&glances->channels[i],
                              on ? glances->watchers[i / glances->per_cpu].tid : 0);
        if (glances->epoll_fd >= 0)
            (on ? channel_unwatch : channel_watch)(&glances->channels[i], glances->epoll_fd);
    }
    glances->is_on = on;
}

void glances_stop(Glances *glances)
{
    glances_switch(glances, false);
    __atomic_store_n(&glances->is_stopping, true, __ATOMIC_RELEASE);
    for (size_t i = 0; i < glances->count / glances->per_cpu; i++) {
        if (glances->watchers[i].is_started) {
            pthread_kill(glances->watchers[i].thread, SIGIO);
            pthread_join(glances->watchers[i].thread, NULL);
        }
    }
    for (size_t i = 0; i < glances->count; i++)
        g_queue_clear_full(&glances->piles[i].glances, g_free);
    close(glances->full_fd);
    g_free(glances->attached);
    g_free(glances->piles);
    g_free(glances->watchers);
    g_free(glances);
}

void glances_attach(Glances *glances, const struct channel *from, struct task_event *sample)
{
    struct pile *pile = &glances->piles[from - glances->channels];
    while (glances->is_on && pile->is_watched &&
           __atomic_load_n(&pile->looked_until, __ATOMIC_ACQUIRE) < sample->time &&
           pmu_now() - sample->time < LONGEST_WAIT_NS)
        g_usleep(1);

    g_mutex_lock(&pile->lock);
    for (const struct glance *next;
         (next = g_queue_peek_head(&pile->glances)) && next->time <= sample->time;) {
        g_free(glances->attached);
        glances->attached = g_queue_pop_head(&pile->glances);
        if (next->time == sample->time && next->tid == sample->tid) {
            sample->sample.glance = next->bytes;
            sample->sample.glance_size = next->size;
            break;
        }
    }
    g_mutex_unlock(&pile->lock);
}
