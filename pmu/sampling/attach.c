#include "pmu/sampling/attach.h"

#include <errno.h>

#include "pmu/backend.h"
#include "pmu/settings.h"

enum {
    MOST_ROUNDS = 200,
    ROUND_US = 2000,
    OBSERVE_EVERY = 16, /* threads, so that the rings do not fill up meanwhile */
};

/* The state of attachments_open(). All its tables go by thread id. */
struct opening {
    const struct attach_steps *steps;
    GHashTable *opened_at; /* when the last event was opened on it */
    GHashTable *creators;  /* the attachment that told of its fork */
    GHashTable *spoilt;    /* attachments of which some thread may have only a part */
    GHashTable *gone;
    bool is_first, is_last; /* round */
    bool is_settled;        /* no thread turned out to lack events, or could not be judged yet */
};

struct attachments {
    GHashTable *owners;      /* for each thread, the tid on which its events were opened */
    struct opening *opening; /* NULL afterwards */
};

Attachments *attachments_new(void)
{
    Attachments *attachments = g_new0(Attachments, 1);
    attachments->owners = g_hash_table_new(NULL, NULL);
    return attachments;
}

void attachments_free(Attachments *attachments)
{
    g_hash_table_unref(attachments->owners);
    g_free(attachments);
}

GArray *pmu_list_threads(pid_t pid)
{
    GArray *tids = g_array_new(false, false, sizeof(pid_t));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        pid_t tid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        g_array_append_val(tids, tid);
    }
    return tids;
}

static uint32_t owner_of(const Attachments *attachments, uint32_t tid)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(attachments->owners, GUINT_TO_POINTER(tid)));
}

static void set_owner(Attachments *attachments, uint32_t tid, uint32_t owner)
{
    g_hash_table_insert(attachments->owners, GUINT_TO_POINTER(tid), GUINT_TO_POINTER(owner));
}

static void note_fork(struct opening *opening, const struct task_event *record)
{
    void *attachment = GUINT_TO_POINTER(record->attachment);
    g_hash_table_insert(opening->creators, GUINT_TO_POINTER(record->tid), attachment);
    if (record->time <= GPOINTER_TO_SIZE(g_hash_table_lookup(opening->opened_at, attachment)))
        g_hash_table_add(opening->spoilt, attachment);
}

bool attachments_admit(Attachments *attachments, const struct task_event *record)
{
    if (record->kind == EVENT_LOST || record->kind == EVENT_THROTTLE ||
        record->kind == EVENT_UNTHROTTLE || record->kind == EVENT_WAKE)
        return true;
    if (attachments->opening && record->kind == EVENT_FORK)
        note_fork(attachments->opening, record);
    if (attachments->opening && record->kind != EVENT_SWITCH_IN && record->kind != EVENT_SWITCH_OUT)
        return false;

    uint32_t actor = record->kind == EVENT_FORK ? record->parent.tid : record->tid;
    uint32_t owner = owner_of(attachments, actor);
    if (owner && owner != record->attachment)
        return false;

    if (record->kind == EVENT_EXIT)
        g_hash_table_remove(attachments->owners, GUINT_TO_POINTER(actor));
    else if (!owner || record->kind == EVENT_FORK)
        set_owner(attachments, record->tid, record->attachment);
    return true;
}

/* A thread that has never been on a CPU has had no chance to show what it inherited. */
static bool has_run(pid_t tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/schedstat", tid);
    g_autofree char *text = pmu_setting_text(path);
    return !text || !g_str_has_suffix(text, " 0");
}

/* Of a thread that has shown no switch record. Returns 0 or an errno. */
static int attach_thread(Attachments *attachments, pid_t tid)
{
    struct opening *opening = attachments->opening;
    void *key = GINT_TO_POINTER(tid);
    void *creator = g_hash_table_lookup(opening->creators, key);
    if (creator && !opening->is_last) {
        g_hash_table_add(opening->spoilt, creator);
        return 0;
    }
    int failure = opening->steps->open_thread(opening->steps->context, tid);
    if (failure) {
        opening->steps->close_thread(opening->steps->context, tid);
        g_hash_table_add(opening->spoilt, key); /* its last act may have been to create a thread */
        g_hash_table_add(opening->gone, key);
        if (failure != ESRCH)
            return failure;
        return opening->is_last ? EAGAIN : 0;
    }
    g_hash_table_insert(opening->opened_at, key, GSIZE_TO_POINTER(pmu_now()));
    set_owner(attachments, (uint32_t)tid, (uint32_t)tid);
    return 0;
}

static int attach_process(Attachments *attachments, pid_t pid)
{
    struct opening *opening = attachments->opening;
    g_autoptr(GArray) tids = pmu_list_threads(pid);
    for (guint i = 0; i < tids->len; i++) {
        pid_t tid = g_array_index(tids, pid_t, i);
        if (owner_of(attachments, (uint32_t)tid) ||
            g_hash_table_contains(opening->gone, GINT_TO_POINTER(tid)))
            continue;
        bool has_been_seen = opening->is_first || has_run(tid);
        if (!opening->is_first || i % OBSERVE_EVERY == 0)
            opening->steps->observe(opening->steps->context);
        if (owner_of(attachments, (uint32_t)tid))
            continue;

        /* One that a finished attachment saw being created has all but surely inherited it. */
        if (!has_been_seen && g_hash_table_contains(opening->creators, GINT_TO_POINTER(tid)))
            continue;
        opening->is_settled = false;
        int failure = has_been_seen || opening->is_last ? attach_thread(attachments, tid) : 0;
        if (failure)
            return failure;
    }
    return 0;
}

static gboolean leads_to(void *tid, void *attachment, void *attachments)
{
    return g_hash_table_contains(attachments, attachment);
}

static void undo_spoilt(Attachments *attachments)
{
    struct opening *opening = attachments->opening;
    opening->steps->observe(opening->steps->context);
    g_autoptr(GHashTable) spoilt = opening->spoilt;
    opening->spoilt = g_hash_table_new(NULL, NULL);
    if (g_hash_table_size(spoilt) == 0)
        return;

    GHashTableIter all;
    void *tid;
    for (g_hash_table_iter_init(&all, spoilt); g_hash_table_iter_next(&all, &tid, NULL);) {
        opening->steps->close_thread(opening->steps->context, GPOINTER_TO_INT(tid));
        g_hash_table_remove(opening->opened_at, tid);
    }
    opening->steps->observe(opening->steps->context);
    g_hash_table_foreach_remove(attachments->owners, leads_to, spoilt);
    g_hash_table_foreach_remove(opening->creators, leads_to, spoilt);
    opening->is_settled = false;
}

static bool is_among(const GArray *pids, pid_t pid)
{
    for (guint i = 0; i < pids->len; i++)
        if (g_array_index(pids, pid_t, i) == pid)
            return true;
    return false;
}

static int attach_round(Attachments *attachments, const struct pmu_target *target, GArray *attached,
                        GArray *refused, pid_t *pid)
{
    g_autoptr(GArray) pids = target->list_family ? target->list_family(target->pids)
                                                 : g_array_copy((GArray *)target->pids);
    for (guint i = 0; i < pids->len; i++) {
        *pid = g_array_index(pids, pid_t, i);
        int failure = is_among(refused, *pid) ? EACCES : attach_process(attachments, *pid);
        if (failure && ((failure != EACCES && failure != EPERM) || is_among(target->pids, *pid)))
            return failure;
        GArray *outcome = failure ? refused : attached;
        if (!is_among(outcome, *pid))
            g_array_append_val(outcome, *pid);
    }
    if (!attachments->opening->is_last)
        undo_spoilt(attachments);
    return 0;
}

int attachments_open(Attachments *attachments, const struct pmu_target *target,
                     const struct attach_steps *steps, GArray *attached, GArray *refused,
                     pid_t *failed_pid)
{
    struct opening opening = {steps, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                              g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    attachments->opening = &opening;
    int failure = 0;
    for (int round = 0; round <= MOST_ROUNDS && !opening.is_settled && !failure; round++) {
        opening.is_first = round == 0;
        opening.is_last = round == MOST_ROUNDS;
        opening.is_settled = true;
        if (round > 0)
            g_usleep(ROUND_US);
        failure = attach_round(attachments, target, attached, refused, failed_pid);
    }
    attachments->opening = NULL;
    g_hash_table_unref(opening.opened_at);
    g_hash_table_unref(opening.creators);
    g_hash_table_unref(opening.spoilt);
    g_hash_table_unref(opening.gone);
    return failure;
}
