#include "pmu/attach.h"

#include <errno.h>

#include "pmu/settings.h"

enum {
    MOST_ROUNDS = 200,
    ROUND_US = 2000,
    OBSERVE_EVERY = 16, /* threads, so that the rings do not fill up meanwhile */
};

struct attachments {
    GHashTable *owners; /* for each thread, the tid on which its events were opened */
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

bool attachments_admit(Attachments *attachments, const struct pmu_record *record)
{
    if (record->kind == PMU_LOST || record->kind == PMU_THROTTLE ||
        record->kind == PMU_UNTHROTTLE || record->kind == PMU_WAKE)
        return true;
    uint32_t actor = record->kind == PMU_FORK ? record->parent.tid : record->tid;
    uint32_t owner = owner_of(attachments, actor);
    if (owner && owner != record->attachment)
        return false;

    if (record->kind == PMU_EXIT)
        g_hash_table_remove(attachments->owners, GUINT_TO_POINTER(actor));
    else if (!owner || record->kind == PMU_FORK)
        set_owner(attachments, record->tid, record->attachment);
    return true;
}

/* A thread that has never been on a CPU has had no chance to show what it inherited. */
static bool has_run(pid_t tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/schedstat", tid);
    g_autofree char *text = setting_text(path);
    return !text || !g_str_has_suffix(text, " 0");
}

/* Sets `settled` unless some thread turned out to have no events, or could not be judged yet. */
static int attach_round(Attachments *attachments, pid_t pid, bool is_first, bool is_last,
                        const struct attach_steps *steps, bool *settled)
{
    g_autoptr(GArray) tids = pmu_list_threads(pid);
    *settled = true;
    if (!is_first)
        g_usleep(ROUND_US);

    for (guint i = 0; i < tids->len; i++) {
        pid_t tid = g_array_index(tids, pid_t, i);
        if (owner_of(attachments, (uint32_t)tid))
            continue;
        bool can_be_judged = is_first || is_last || has_run(tid);
        if (!is_first || i % OBSERVE_EVERY == 0)
            steps->observe(steps->context);
        if (owner_of(attachments, (uint32_t)tid))
            continue;

        *settled = false;
        int failure = can_be_judged ? steps->open_thread(steps->context, tid) : ESRCH;
        if (failure && failure != ESRCH)
            return failure;
        if (!failure)
            set_owner(attachments, (uint32_t)tid, (uint32_t)tid);
    }
    return 0;
}

int attachments_open(Attachments *attachments, const GArray *pids, const struct attach_steps *steps,
                     pid_t *failed_pid)
{
    for (guint i = 0; i < pids->len; i++) {
        *failed_pid = g_array_index(pids, pid_t, i);
        bool settled = false;
        for (int round = 0; round <= MOST_ROUNDS && !settled; round++) {
            int failure = attach_round(attachments, *failed_pid, round == 0, round == MOST_ROUNDS,
                                       steps, &settled);
            if (failure)
                return failure;
        }
    }
    return 0;
}
