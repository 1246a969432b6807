#include "profiler/naming/namer.h"

#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/pair_map.h"
#include "base/time_units.h"
#include "profiler/naming/hot_code.h"
#include "profiler/naming/namer_helper.h"

/* Offsets are gathered for this long, since a few large records compress better than many. */
#define GATHER_NS (200 * MS)

/* For so long, names may wait for a CPU that has nothing else to do. */
#define LEISURE_NS (3 * SECOND)

#define OVERWRITTEN "the file was overwritten before it had been named"

struct job {
    const struct module *module;
    GHashTable *asked;       /* offsets, whether answered yet or not */
    GArray *waiting;         /* offsets not sent yet */
    struct pair_map samples; /* by offset */
    uint64_t due;            /* of its next batch */
    bool was_sent;
    bool queued;
    bool is_leaving; /* the target has let go of its file */
    bool failed;
};

struct namer {
    EtlWriter *writer;
    int epoll_fd;
    uint64_t stall_limit;
    GHashTable *jobs; /* by module id */
    GArray *released; /* ids that the helper has yet to forget */
    GQueue queue;
    struct job *current;
    bool in_a_hurry, has_skipped;
    bool holds_back;
    uint64_t last_caught_up;
    int64_t downloaded;
    uint64_t last_heard;
    pid_t helper; /* 0 if none runs */
    int socket;
    uint32_t helpers_started;
    struct hot_code_stretch stretch;
    uint64_t samples_in_stretch;
    uint8_t answer[ETL_MAX_RECORD]; /* on the stack, it would cut our own stacks under -a */
};

static void job_free(void *data)
{
    struct job *job = data;
    g_hash_table_unref(job->asked);
    g_array_unref(job->waiting);
    pair_map_clear(&job->samples);
    g_free(job);
}

Namer *namer_new(EtlWriter *writer, int epoll_fd, uint64_t stall_limit_ns)
{
    Namer *namer = g_new(Namer, 1);
    *namer = (Namer){.writer = writer,
                     .epoll_fd = epoll_fd,
                     .stall_limit = stall_limit_ns,
                     .jobs = g_hash_table_new_full(NULL, NULL, NULL, job_free),
                     .released = g_array_new(false, false, sizeof(uint32_t))};
    return namer;
}

static void stop_helper(Namer *namer)
{
    if (!namer->helper)
        return;
    kill(namer->helper, SIGKILL);
    close(namer->socket);
    waitpid(namer->helper, NULL, 0);
    namer->helper = 0;
    g_array_set_size(namer->released, 0);
}

void namer_free(Namer *namer)
{
    stop_helper(namer);
    g_queue_clear(&namer->queue);
    g_hash_table_unref(namer->jobs);
    g_array_unref(namer->released);
    g_free(namer);
}

/* NULL for a module that cannot be named. */
static struct job *job_of(Namer *namer, const struct module *module)
{
    if (module->problem || (module->fd < 0 && module->kind == FRAME_NATIVE))
        return NULL;
    struct job *job = g_hash_table_lookup(namer->jobs, GUINT_TO_POINTER(module->id));
    if (!job) {
        job = g_new0(struct job, 1);
        g_hash_table_insert(namer->jobs, GUINT_TO_POINTER(module->id), job);
        job->module = module;
        job->asked = g_hash_table_new(NULL, NULL);
        job->waiting = g_array_new(false, false, sizeof(uint64_t));
    }
    return job->failed ? NULL : job;
}

static void enqueue(Namer *namer, struct job *job)
{
    if (!job->queued)
        g_queue_push_tail(&namer->queue, job);
    job->queued = true;
}

void namer_want(Namer *namer, const struct module *module, uint64_t file_offset)
{
    struct job *job = job_of(namer, module);
    if (job && g_hash_table_add(job->asked, GSIZE_TO_POINTER(file_offset)) &&
        (!module->jit || module->jit->state)) {
        g_array_append_val(job->waiting, file_offset);
        enqueue(namer, job);
    }
}

void namer_count_sample(Namer *namer, const struct module *module, uint64_t file_offset)
{
    struct job *job = module->kind == FRAME_NATIVE ? job_of(namer, module) : NULL;
    uint32_t *count = job ? pair_map_slot(&job->samples, file_offset, 0) : NULL;
    if (!count || *count == UINT32_MAX)
        return;
    ++*count;
    namer->samples_in_stretch++;
    if ((*count & (*count - 1)) == 0) {
        uint64_t news = hot_code_news(file_offset, g_bit_storage(*count) - 1);
        g_array_append_val(job->waiting, news);
        enqueue(namer, job);
    }
}

bool namer_begin_stretch(Namer *namer, bool renews_bytes)
{
    if (!namer_is_idle(namer) ||
        (double)namer->samples_in_stretch * HOT_CODE_LEAST_SHARE < HOT_CODE_LEAST_SAMPLES)
        return false;
    namer->stretch = (struct hot_code_stretch){namer->stretch.number + 1, renews_bytes};
    namer->samples_in_stretch = 0;
    GHashTableIter all;
    void *job;
    for (g_hash_table_iter_init(&all, namer->jobs); g_hash_table_iter_next(&all, NULL, &job);)
        pair_map_clear(&((struct job *)job)->samples);
    return true;
}

void namer_prepare(Namer *namer, const struct module *module)
{
    struct job *job = job_of(namer, module);
    if (job)
        enqueue(namer, job);
}

static void explain_no_map(Namer *namer, const struct module *module)
{
    const char *refusal = module->jit->problem;
    g_autofree char *tried = g_strdup_printf("/tmp/%s: %s\njit-PID.dump: none was mapped\n",
                                             module->jit->map_name, refusal ? refusal : "missing");
    g_autofree char *problem =
        refusal ? g_strconcat("generated code, whose perf map was refused: ", refusal, NULL)
                : g_strdup("generated code, and its runtime had written no perf map or jitdump");
    meta_write(namer->writer, 0,
               &(struct meta){META_NAMING, .naming = {module->id, "none", "", problem, tried}});
}

static void review(Namer *namer, struct job *job, bool for_the_last_time)
{
    const struct module *module = job->module;
    if (jit_file_poll(module->jit)) {
        GHashTableIter all;
        void *address;
        g_array_set_size(job->waiting, 0);
        for (g_hash_table_iter_init(&all, job->asked);
             g_hash_table_iter_next(&all, &address, NULL);)
            g_array_append_vals(job->waiting, &(uint64_t){GPOINTER_TO_SIZE(address)}, 1);
        enqueue(namer, job);
    }
    if (for_the_last_time && !module->jit->state)
        explain_no_map(namer, module);
}

void namer_review_generated(Namer *namer, bool for_the_last_time)
{
    GHashTableIter all;
    void *item;
    for (g_hash_table_iter_init(&all, namer->jobs); g_hash_table_iter_next(&all, NULL, &item);) {
        struct job *job = item;
        if (job->module->jit && !job->failed)
            review(namer, job, for_the_last_time);
    }
}

bool namer_release(Namer *namer, const struct module *module)
{
    struct job *job = g_hash_table_lookup(namer->jobs, GUINT_TO_POINTER(module->id));
    if (!job)
        return true;
    if (module->jit && !job->failed)
        review(namer, job, true);
    if (job->queued && !job->is_leaving) { /* its file is held until then, so it goes first */
        g_queue_remove(&namer->queue, job);
        g_queue_push_head(&namer->queue, job);
        job->is_leaving = true;
    }
    if (job->queued || job == namer->current)
        return false;
    if (job->was_sent)
        g_array_append_val(namer->released, module->id);
    return g_hash_table_remove(namer->jobs, GUINT_TO_POINTER(module->id));
}

bool namer_is_idle(const Namer *namer)
{
    return !namer->current && namer->queue.length == 0;
}

int64_t namer_downloaded(const Namer *namer)
{
    return namer->current ? namer->downloaded : -1;
}

static void fail_job(Namer *namer, struct job *job, const char *reason)
{
    job->failed = true;
    meta_write(namer->writer, 0,
               &(struct meta){META_NAMING, .naming = {job->module->id, "none", "", reason}});
}

static void replace_helper(Namer *namer, const char *reason)
{
    stop_helper(namer);
    if (namer->current)
        fail_job(namer, g_steal_pointer(&namer->current), reason);
}

static bool start_helper(Namer *namer)
{
    int sockets[2];
    if (namer->helpers_started == NAMER_MAX_HELPERS ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) < 0)
        return false;

    pid_t pid = fork();
    if (pid == 0)
        namer_helper_main(sockets[1], namer->helpers_started);
    close(sockets[1]);
    if (pid < 0) {
        close(sockets[0]);
        return false;
    }
    namer->helper = pid;
    namer->socket = sockets[0];
    namer->helpers_started++;
    epoll_ctl(namer->epoll_fd, EPOLL_CTL_ADD, namer->socket,
              &(struct epoll_event){.events = EPOLLIN});
    return true;
}

static const char *why_no_helper(const Namer *namer)
{
    if (namer->helpers_started == NAMER_MAX_HELPERS)
        return "the symbol helper has failed too often";
    if (errno == EMFILE || errno == ENFILE || errno == ETOOMANYREFS)
        return OUT_OF_DESCRIPTORS;
    return namer->helper ? "the symbol helper could not be reached"
                         : "the recorder may start no further process, or has no memory for one";
}

static void send_batch(Namer *namer, struct job *job, uint64_t now)
{
    guint count = MIN(job->waiting->len, NAMER_BATCH);
    guint rest = job->waiting->len - count;
    const uint64_t *offsets = count ? &g_array_index(job->waiting, uint64_t, rest) : NULL;

    namer->current = job;
    namer->downloaded = -1;
    namer->last_heard = now;
    job->was_sent = true;
    if (!(namer->helper || start_helper(namer)) ||
        !namer_helper_ask(namer->socket, job->module, namer->stretch, offsets, count))
        replace_helper(namer, why_no_helper(namer));
    g_array_set_size(job->waiting, rest);
    job->due = rest > 0 ? now : now + GATHER_NS;
    if (rest > 0)
        enqueue(namer, job);
}

static void receive_answers(Namer *namer, uint64_t now)
{
    uint8_t *answer = namer->answer;
    while (namer->helper) {
        ssize_t size = recv(namer->socket, answer, ETL_MAX_RECORD, MSG_DONTWAIT);
        if (size < 0 && errno == EAGAIN)
            return;

        namer->last_heard = now;
        if (size <= 0) {
            replace_helper(namer, namer->current && module_is_stale(namer->current->module)
                                      ? OVERWRITTEN
                                      : "the symbol helper crashed on this module");
        } else if (namer->current && module_is_stale(namer->current->module)) {
            replace_helper(namer, OVERWRITTEN);
        } else if (size == sizeof(namer->downloaded)) {
            memcpy(&namer->downloaded, answer, sizeof(namer->downloaded));
        } else if (size < NAMER_SMALLEST_RECORD) {
            namer->current = NULL;
        } else {
            meta_write_packed(namer->writer, answer, (size_t)size);
        }
    }
}

static bool is_holding_back(const Namer *namer, uint64_t now)
{
    return namer->holds_back && now < namer->last_caught_up + LEISURE_NS;
}

static bool is_due(const Namer *namer, const struct job *job, uint64_t now)
{
    bool can_wait = module_is_installed(job->module) && !job->module->jit;
    return namer->in_a_hurry || job->is_leaving ||
           (now >= job->due && !(can_wait && is_holding_back(namer, now)));
}

void namer_pump(Namer *namer, uint64_t now)
{
    if (!namer->last_caught_up)
        namer->last_caught_up = now;
    receive_answers(namer, now);
    if (namer->current && now > namer->last_heard + namer->stall_limit)
        replace_helper(namer, "the symbol helper stalled on this module");

    if (namer->helper && !namer->current)
        namer_helper_forget(namer->socket, namer->released);
    for (guint left = namer->queue.length; !namer->current && left > 0; left--) {
        struct job *job = g_queue_pop_head(&namer->queue);
        job->queued = false;
        if (!job->failed && is_due(namer, job, now))
            send_batch(namer, job, now);
        else if (!job->failed)
            enqueue(namer, job);
    }
    if (!namer->current && !is_holding_back(namer, now))
        namer->last_caught_up = now;
}

bool namer_skip_downloads(Namer *namer)
{
    bool skips = !namer->has_skipped && namer_downloaded(namer) >= 0;
    if (skips)
        kill(namer->helper, NAMER_SKIP_DOWNLOADS);
    namer->has_skipped |= skips;
    return skips;
}

void namer_hurry(Namer *namer, bool in_a_hurry)
{
    namer->in_a_hurry = in_a_hurry;
}

void namer_hold_back(Namer *namer, bool holds_back)
{
    namer->holds_back = holds_back;
}

const struct module *namer_busy_with(const Namer *namer)
{
    return namer->current ? namer->current->module : NULL;
}

void namer_give_up(Namer *namer, const char *reason)
{
    replace_helper(namer, reason);
    for (struct job *job; (job = g_queue_pop_head(&namer->queue));)
        if (!job->failed)
            fail_job(namer, job, reason);
}
