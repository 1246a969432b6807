#include "profiler/system/family.h"

#include <unistd.h>

#include "base/time_units.h"
#include "profiler/system/proc.h"

struct member {
    uint32_t parent_pid;
    struct family_usage usage; /* with that of the children that it has waited for */
    bool is_settled, has_ended;
};

struct family {
    GHashTable *members; /* by pid */
    struct family_usage departed;
};

static uint64_t nanoseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * MICROSECOND;
}

struct family_usage family_usage_of(const struct rusage *usage)
{
    return (struct family_usage){nanoseconds(usage->ru_utime) + nanoseconds(usage->ru_stime),
                                 (uint64_t)usage->ru_minflt, (uint64_t)usage->ru_majflt};
}

GArray *family_list(const GArray *pids)
{
    g_autoptr(GArray) all = proc_list_processes(-1);
    g_autoptr(GHashTable) children =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < all->len; i++) {
        pid_t pid = g_array_index(all, pid_t, i);
        struct proc_stat stat;
        if (pid == getpid() || !proc_read_stat((uint32_t)pid, &stat))
            continue;
        void *parent = GUINT_TO_POINTER(stat.parent_pid);
        if (!g_hash_table_contains(children, parent))
            g_hash_table_insert(children, parent, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(children, parent), GINT_TO_POINTER(pid));
    }

    GArray *family = g_array_copy((GArray *)pids);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < pids->len; i++)
        g_hash_table_add(listed, GINT_TO_POINTER(g_array_index(pids, pid_t, i)));
    for (guint i = 0; i < family->len; i++) {
        const GPtrArray *own =
            g_hash_table_lookup(children, GINT_TO_POINTER(g_array_index(family, pid_t, i)));
        for (guint k = 0; own && k < own->len; k++)
            if (g_hash_table_add(listed, own->pdata[k]))
                g_array_append_vals(family, &(pid_t){GPOINTER_TO_INT(own->pdata[k])}, 1);
    }
    return family;
}

Family *family_new(void)
{
    Family *family = g_new(Family, 1);
    *family = (Family){g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return family;
}

void family_free(Family *family)
{
    g_hash_table_unref(family->members);
    g_free(family);
}

static struct member *member_of(const Family *family, uint32_t pid)
{
    return g_hash_table_lookup(family->members, GUINT_TO_POINTER(pid));
}

void family_add(Family *family, uint32_t pid, uint32_t parent_pid)
{
    if (!member_of(family, pid))
        g_hash_table_insert(family->members, GUINT_TO_POINTER(pid),
                            g_memdup2(&(struct member){parent_pid}, sizeof(struct member)));
}

void family_add_all(Family *family, const GArray *pids)
{
    for (guint i = 0; i < pids->len; i++)
        family_add(family, (uint32_t)g_array_index(pids, pid_t, i), 0);
}

void family_add_descendants(Family *family)
{
    g_autoptr(GArray) living = family_living(family);
    g_autoptr(GArray) all = living->len > 0 ? family_list(living) : g_array_ref(living);
    family_add_all(family, all);
}

void family_remove(Family *family, uint32_t pid)
{
    /* Any other has a reading to pass on, which the next one sees to. */
    const struct member *member = member_of(family, pid);
    if (member && member->usage.cpu_time == 0)
        g_hash_table_remove(family->members, GUINT_TO_POINTER(pid));
}

void family_settle(Family *family, uint32_t pid, struct family_usage usage)
{
    family_add(family, pid, 0);
    *member_of(family, pid) = (struct member){.usage = usage, .is_settled = true};
}

static void read_member(void *pid, void *item, void *unused)
{
    struct member *member = item;
    uint64_t own_time;
    struct proc_stat stat = {member->parent_pid};
    if (member->is_settled || !proc_read_cpu_time(GPOINTER_TO_UINT(pid), &own_time))
        return;
    proc_read_stat(GPOINTER_TO_UINT(pid), &stat);
    member->parent_pid = stat.parent_pid;
    struct family_usage *usage = &member->usage;
    *usage = (struct family_usage){MAX(usage->cpu_time, own_time + stat.children_time),
                                   MAX(usage->minor_faults, stat.minor_faults),
                                   MAX(usage->major_faults, stat.major_faults)};
}

/* After all readings, or a child's time could be in both its own and its parent's. */
static void see_if_ended(void *pid, void *item, void *unused)
{
    struct member *member = item;
    member->has_ended = !member->is_settled && !proc_exists(GPOINTER_TO_UINT(pid));
}

static bool has_heir(const Family *family, const struct member *member)
{
    for (guint left = g_hash_table_size(family->members); member && member->has_ended && left > 0;
         left--)
        member = member_of(family, member->parent_pid);
    return member;
}

static gboolean has_ended(void *pid, void *member, void *unused)
{
    return ((const struct member *)member)->has_ended;
}

static void add_usage(struct family_usage *sum, struct family_usage part)
{
    sum->cpu_time += part.cpu_time;
    sum->minor_faults += part.minor_faults;
    sum->major_faults += part.major_faults;
}

struct family_usage family_read(Family *family)
{
    g_hash_table_foreach(family->members, read_member, NULL);
    g_hash_table_foreach(family->members, see_if_ended, NULL);

    struct family_usage sum = {0};
    GHashTableIter all;
    void *item;
    for (g_hash_table_iter_init(&all, family->members);
         g_hash_table_iter_next(&all, NULL, &item);) {
        const struct member *member = item;
        if (!member->has_ended)
            add_usage(&sum, member->usage);
        else if (!has_heir(family, member))
            add_usage(&family->departed, member->usage);
    }
    g_hash_table_foreach_remove(family->members, has_ended, NULL);
    add_usage(&sum, family->departed);
    return sum;
}

GArray *family_living(const Family *family)
{
    GArray *pids = g_array_new(false, false, sizeof(pid_t));
    GHashTableIter all;
    void *pid;
    void *member;
    for (g_hash_table_iter_init(&all, family->members);
         g_hash_table_iter_next(&all, &pid, &member);)
        if (!((const struct member *)member)->is_settled)
            g_array_append_vals(pids, &(pid_t){GPOINTER_TO_INT(pid)}, 1);
    return pids;
}
