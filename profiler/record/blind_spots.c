#include "profiler/record/blind_spots.h"

#include "base/time_units.h"
#include "profiler/record/peak_memory.h"
#include "profiler/record/survivors.h"
#include "profiler/system/family.h"
#include "profiler/system/proc.h"

enum {
    POLL_MS = 4,
    POLL_COST_LIMIT = 50, /* polls may take one part in this many of the time */
    IDLE_PATIENCE_MS = 1000,
};

struct blind_spots {
    EtlWriter *writer;
    EventSource *source;
    uint32_t command_pid;
    Family *family;       /* NULL where there are no blind spots */
    uint64_t family_base; /* its time, less the task clock, before anything was hidden */
    GHashTable *loading;  /* names, by the pid of those that have had an exec and no mapping yet */
    GHashTable *watched;  /* the pids of hidden processes that may still be there */
    bool was_unwatched;   /* since the last reading */
    uint64_t poll_due;
    struct meta_hidden hidden; /* so far */
    char name[16];
    uint64_t written_time;

    Family *with_left_out; /* NULL unless some were */
    uint64_t with_left_out_base;
    uint32_t left_out;
};

static void hide(BlindSpots *spots, uint32_t pid, const char *name)
{
    if (spots->hidden.processes++ == 0)
        g_strlcpy(spots->name, name, sizeof(spots->name));
    spots->was_unwatched |= g_hash_table_size(spots->watched) == 0;
    family_add(spots->family, pid, 0);
    g_hash_table_add(spots->watched, GUINT_TO_POINTER(pid));
}

static void note_left_out(BlindSpots *spots, const GArray *pids)
{
    g_autoptr(GArray) all = family_list(pids);
    spots->left_out = all->len - pids->len;
    if (spots->left_out == 0)
        return;
    spots->with_left_out = family_new();
    family_add_all(spots->with_left_out, all);
    spots->with_left_out_base = family_read(spots->with_left_out).cpu_time;
}

BlindSpots *blind_spots_new(EtlWriter *writer, EventSource *source, const struct pmu_target *target,
                            const GArray *pids)
{
    BlindSpots *spots = g_new(BlindSpots, 1);
    *spots = (BlindSpots){writer,
                          source,
                          (uint32_t)target->child,
                          .loading = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                          .watched = g_hash_table_new(NULL, NULL),
                          .hidden.name = spots->name};
    if (!source->facts.world->is_live ||
        (target->kind != PMU_TARGET_CHILD && target->kind != PMU_TARGET_PROCESSES))
        return spots;

    spots->family = family_new();
    family_add_all(spots->family, pids);
    const GArray *refused = source->facts.refused;
    for (guint i = 0; i < refused->len; i++) {
        struct proc_status status;
        if (world_read_status(spots->source->facts.world,
                              (uint32_t)g_array_index(refused, pid_t, i), &status) &&
            !status.is_zombie)
            hide(spots, status.pid, status.name);
    }
    spots->family_base = family_read(spots->family).cpu_time;
    if (target->kind == PMU_TARGET_PROCESSES && !target->list_family)
        note_left_out(spots, pids);
    return spots;
}

void blind_spots_free(BlindSpots *spots)
{
    g_clear_pointer(&spots->family, family_free);
    g_clear_pointer(&spots->with_left_out, family_free);
    g_hash_table_unref(spots->loading);
    g_hash_table_unref(spots->watched);
    g_free(spots);
}

void blind_spots_apply(BlindSpots *spots, const struct task_event *event)
{
    void *pid = GUINT_TO_POINTER(event->pid);
    if (!spots->family)
        return;
    if (event->kind == EVENT_FORK && event->pid == event->tid) {
        family_add(spots->family, event->pid, event->parent.pid);
    } else if (event->kind == EVENT_EXEC) {
        family_add(spots->family, event->pid, 0);
        if (!spots->source->read_hidden)
            g_hash_table_insert(spots->loading, pid, g_strdup(event->name));
    } else if (event->kind == EVENT_MMAP) {
        g_hash_table_remove(spots->loading, pid);
    } else if (event->kind == EVENT_LOST && !event->lost.samples) {
        g_hash_table_remove_all(spots->loading);
    } else if (event->kind == EVENT_EXIT && g_hash_table_contains(spots->loading, pid)) {
        hide(spots, event->pid, g_hash_table_lookup(spots->loading, pid));
        g_hash_table_remove(spots->loading, pid);
    } else if (event->kind == EVENT_EXIT && event->pid == event->tid) {
        family_remove(spots->family, event->pid);
    }
}

static gboolean is_gone(void *pid, void *unused, void *context)
{
    return !proc_exists(GPOINTER_TO_UINT(pid));
}

/* The clock is read last, so that what runs meanwhile cannot look hidden. */
static void read_hidden_time(BlindSpots *spots)
{
    if (spots->hidden.processes == 0)
        return;
    g_hash_table_foreach_remove(spots->watched, is_gone, NULL);
    uint64_t charged = family_read(spots->family).cpu_time;
    uint64_t counted = spots->source->cpu_time(spots->source, false);
    int64_t unseen = (int64_t)(charged - spots->family_base - counted);

    /* Orphans that ended unwatched are in the clock alone, and must not offset hidden time. */
    if (spots->was_unwatched && unseen < (int64_t)spots->hidden.time)
        spots->family_base = charged - counted - spots->hidden.time;
    spots->was_unwatched = false;
    spots->hidden.time = MAX(spots->hidden.time, (uint64_t)MAX(unseen, 0));
}

void blind_spots_poll(BlindSpots *spots, uint64_t now)
{
    if (g_hash_table_size(spots->watched) == 0 || now < spots->poll_due)
        return;
    uint64_t before = world_now(spots->source->facts.world);
    read_hidden_time(spots);
    spots->poll_due =
        now + MIN((world_now(spots->source->facts.world) - before) * POLL_COST_LIMIT, 100 * MS);
}

int blind_spots_patience_ms(const BlindSpots *spots)
{
    return g_hash_table_size(spots->watched) > 0 ? POLL_MS : IDLE_PATIENCE_MS;
}

uint64_t blind_spots_write(BlindSpots *spots)
{
    if (spots->source->read_hidden)
        spots->hidden = spots->source->read_hidden(spots->source);
    else if (g_hash_table_size(spots->watched) > 0)
        read_hidden_time(spots);
    struct meta_hidden news = spots->hidden;
    news.time -= spots->written_time;
    if (news.time > 0)
        meta_write(spots->writer, 0, &(struct meta){META_HIDDEN, .hidden = news});
    return spots->written_time = spots->hidden.time;
}

static void write_left_out(BlindSpots *spots)
{
    family_add_descendants(spots->with_left_out);
    uint64_t charged = family_read(spots->with_left_out).cpu_time;
    uint64_t rest = spots->with_left_out_base + spots->source->cpu_time(spots->source, false) +
                    spots->hidden.time;
    meta_write(
        spots->writer, 0,
        &(struct meta){META_LEFT_OUT, .left_out = {charged - MIN(rest, charged), spots->left_out}});
}

unsigned blind_spots_finish(BlindSpots *spots, const struct command_exit *exit)
{
    if (!spots->family)
        return 0;
    if (exit)
        family_settle(spots->family, spots->command_pid,
                      (struct family_usage){exit->user_ns + exit->system_ns});
    if (spots->hidden.processes > 0 && !spots->source->read_hidden) {
        family_add_descendants(spots->family);
        read_hidden_time(spots);
    }
    blind_spots_write(spots);
    g_hash_table_remove_all(spots->watched);
    if (spots->with_left_out)
        write_left_out(spots);

    g_autoptr(GArray) living = family_living(spots->family);
    peak_memory_write(spots->writer, living, exit);
    return exit ? survivors_write(spots->writer, living) : 0;
}
