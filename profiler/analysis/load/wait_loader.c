#include "profiler/analysis/load/wait_loader.h"

#include "base/pair_map.h"
#include "base/time_units.h"
#include "profiler/analysis/load/load_abilities.h"

enum {
    FIRST_LOOK_NS = 20 * MS
};

struct progress {
    uint32_t stint;      /* its latest + 1, or 0 */
    uint32_t early_wake; /* one that came while it was still on its way off the CPU */
    bool running, ended;
};

struct cpu_state {
    uint32_t thread;
    struct progress idle; /* Windows has one idle thread for each CPU, all with tid 0 */
};

/* A switch-in of ours, to which a Waits record may refer. */
struct entry {
    uint64_t ticks;
    uint32_t stint;
};

struct wait_loader {
    Profile *profile;
    CodeLoader *code;
    TaskLoader *tasks;
    StackLoader *stacks;
    GArray *threads, *cpus;    /* struct progress; struct cpu_state */
    GArray *entries;           /* since the last Waits record */
    struct pair_map variables; /* the location, by address and process */
};

WaitLoader *wait_loader_new(Profile *profile, CodeLoader *code, TaskLoader *tasks,
                            StackLoader *stacks)
{
    WaitLoader *waits = g_new(WaitLoader, 1);
    *waits = (WaitLoader){profile,
                          code,
                          tasks,
                          stacks,
                          g_array_new(false, true, sizeof(struct progress)),
                          g_array_new(false, true, sizeof(struct cpu_state)),
                          g_array_new(false, false, sizeof(struct entry))};
    return waits;
}

void wait_loader_free(WaitLoader *waits)
{
    g_array_unref(waits->threads);
    g_array_unref(waits->cpus);
    g_array_unref(waits->entries);
    pair_map_clear(&waits->variables);
    g_free(waits);
}

static struct cpu_state *cpu_at(WaitLoader *waits, uint32_t cpu)
{
    if (cpu >= waits->cpus->len)
        g_array_set_size(waits->cpus, cpu + 1);
    return &g_array_index(waits->cpus, struct cpu_state, cpu);
}

static struct progress *progress_of(WaitLoader *waits, uint32_t thread, uint32_t cpu)
{
    if (profile_thread(waits->profile, thread)->tid == 0)
        return &cpu_at(waits, cpu)->idle;
    if (thread >= waits->threads->len)
        g_array_set_size(waits->threads, thread + 1);
    return &g_array_index(waits->threads, struct progress, thread);
}

static struct stint *open_stint(WaitLoader *waits, struct progress *progress, uint32_t thread,
                                uint64_t left, uint8_t state)
{
    Profile *profile = waits->profile;
    struct stint stint = {.left = left,
                          .entered = NO_TIME,
                          .process_name = profile_process_of(profile, thread)->name,
                          .thread = thread,
                          .state = state,
                          .is_first = !progress->stint,
                          .is_idle = profile_thread(profile, thread)->tid == 0};
    *progress =
        (struct progress){PROFILE_ADD(profile->waiting.stints, stint) + 1, progress->early_wake};
    return profile_stint(profile, progress->stint - 1);
}

/* A thread that starts is runnable. One that was there before is blocked until shown otherwise. */
static struct stint *latest_stint(WaitLoader *waits, struct progress *progress, uint32_t thread)
{
    if (progress->stint)
        return profile_stint(waits->profile, progress->stint - 1);
    const struct profile_thread *life = profile_thread(waits->profile, thread);
    return open_stint(waits, progress, thread, life->start == NO_TIME ? 0 : life->start,
                      life->was_found ? ETL_THREAD_WAITING : ETL_THREAD_READY);
}

static void found_running(struct progress *progress, struct stint *stint, uint64_t time,
                          uint32_t cpu)
{
    if (progress->running)
        return;
    stint->entered = stint->is_first ? stint->left : time;
    stint->cpu = (uint16_t)cpu;
    progress->running = true;
}

static void leave(WaitLoader *waits, uint32_t thread, const struct etl_switch *change,
                  uint64_t time, uint32_t cpu)
{
    struct progress *progress = progress_of(waits, thread, cpu);
    if (progress->ended)
        return;
    struct stint *stint = latest_stint(waits, progress, thread);
    found_running(progress, stint, time, cpu);
    stint->left_again = time;
    progress->ended = change->old_state == ETL_THREAD_TERMINATED;
    if (progress->ended)
        return;
    stint = open_stint(waits, progress, thread, time, change->old_state);
    stint->reason = change->old_wait_reason;
    stint->wake = stint->state == ETL_THREAD_WAITING ? progress->early_wake : 0;
    progress->early_wake = 0;
}

static uint32_t enter(WaitLoader *waits, uint32_t thread, uint64_t time, uint32_t cpu)
{
    struct progress *progress = progress_of(waits, thread, cpu);
    struct stint *stint = latest_stint(waits, progress, thread);
    if (progress->running) {
        stint->left_again = progress->ended ? stint->left_again : time;
        stint = open_stint(waits, progress, thread, time, ETL_THREAD_READY);
    }
    stint->entered = time;
    stint->cpu = (uint16_t)cpu;
    stint->switched_in = progress->running = true;
    return progress->stint - 1;
}

struct stack_owner wait_loader_switch(WaitLoader *waits, const struct etl_record *record,
                                      uint64_t time)
{
    Profile *profile = waits->profile;
    struct etl_switch change;
    if (!etl_parse_switch(record, &change))
        return (struct stack_owner){0};
    load_abilities_see(profile, ETL_HOOK_SWITCH);
    uint32_t old_thread = change.old_tid || profile->tells.system == SYSTEM_WINDOWS
                              ? task_loader_thread(waits->tasks, change.old_tid)
                              : 0;
    uint32_t thread = change.new_tid || profile->tells.system == SYSTEM_WINDOWS
                          ? task_loader_thread(waits->tasks, change.new_tid)
                          : 0;
    cpu_at(waits, record->cpu)->thread = thread;
    if (old_thread)
        leave(waits, old_thread, &change, time, record->cpu);
    if (!thread)
        return (struct stack_owner){0};

    uint32_t index = enter(waits, thread, time, record->cpu);
    profile_stint(profile, index)->old_thread = old_thread;
    profile_stint(profile, index)->priority = change.new_priority;
    if (profile->tells.system == SYSTEM_LINUX)
        (void)PROFILE_ADD(waits->entries, (struct entry){record->ticks, index});
    return (struct stack_owner){time, OWNER_STINT, index, thread, record->cpu};
}

struct stack_owner wait_loader_ready(WaitLoader *waits, const struct etl_record *record,
                                     uint64_t time)
{
    Profile *profile = waits->profile;
    struct etl_ready ready;
    if (!etl_parse_ready(record, &ready))
        return (struct stack_owner){0};
    load_abilities_see(profile, ETL_HOOK_READY);
    uint32_t running = cpu_at(waits, record->cpu)->thread;
    uint32_t index =
        PROFILE_ADD(profile->waiting.wakes,
                    (struct wake){time, ready.in_interrupt ? 0 : running, 0, ready.in_interrupt});

    uint32_t thread = task_loader_thread(waits->tasks, ready.tid);
    struct progress *progress = progress_of(waits, thread, record->cpu);
    struct stint *stint = latest_stint(waits, progress, thread);
    if (progress->running)
        progress->early_wake = index;
    else if (!stint->wake || profile_wake(profile, stint->wake)->time < stint->left)
        stint->wake = index;
    return (struct stack_owner){time, OWNER_WAKE, index, running, record->cpu};
}

void wait_loader_sampled(WaitLoader *waits, const struct sample *sample)
{
    if (!waits->profile->recording.waits ||
        profile_thread(waits->profile, sample->thread)->tid == 0)
        return;
    struct progress *progress = progress_of(waits, sample->thread, sample->cpu);
    struct stint *stint = latest_stint(waits, progress, sample->thread);
    /* The tracer tells of a wait's end at its next tick, and only that record has the stack. */
    if (!stint->is_first && waits->profile->recording.by_ptrace)
        return;
    found_running(progress, stint, sample->time, sample->cpu);
    cpu_at(waits, sample->cpu)->thread = sample->thread;
}

static void describe(WaitLoader *waits, struct stint *stint, const struct meta_blocked *about)
{
    stint->address = about->address;
    stint->operation = (uint8_t)about->operation;
    stint->value = (uint8_t)about->value;
    stint->kind = about->kind < WAIT_KIND_COUNT ? (uint8_t)about->kind : WAIT_OTHER;
    stint->evidence = about->sampled ? EVIDENCE_SAMPLED : EVIDENCE_KERNEL;
    stint->variable = pair_map_get(&waits->variables, about->address,
                                   profile_thread(waits->profile, stint->thread)->process);
}

static void load_batch(WaitLoader *waits, const struct meta_waits *batch)
{
    size_t count = MIN(MIN(batch->ticks.count, batch->addresses.count),
                       MIN(MIN(batch->sampled.count, batch->values.count),
                           MIN(batch->operations.count, batch->kinds.count)));
    const uint64_t *ticks = batch->ticks.items;
    size_t next = 0;
    for (guint i = 0; i < waits->entries->len; i++) {
        const struct entry *entry = &g_array_index(waits->entries, struct entry, i);
        while (next < count && ticks[next] < entry->ticks)
            next++;
        if (next < count && ticks[next] == entry->ticks)
            describe(waits, profile_stint(waits->profile, entry->stint),
                     &(struct meta_blocked){0, ((const uint8_t *)batch->kinds.items)[next],
                                            ((const uint8_t *)batch->operations.items)[next],
                                            ((const uint8_t *)batch->values.items)[next],
                                            ((const uint8_t *)batch->sampled.items)[next],
                                            ((const uint64_t *)batch->addresses.items)[next]});
    }
    g_array_set_size(waits->entries, 0);
}

static void load_blocked(WaitLoader *waits, const struct meta_blocked *blocked, uint64_t time)
{
    uint32_t thread = task_loader_thread(waits->tasks, blocked->tid);
    struct progress *progress = progress_of(waits, thread, 0);
    struct stint *stint = latest_stint(waits, progress, thread);
    if (progress->running)
        return;
    stint->stack = stack_loader_intern(waits->stacks, thread, time, blocked->frames.items,
                                       blocked->frames.count);
    describe(waits, stint, blocked);
}

void wait_loader_apply_meta(WaitLoader *waits, const struct meta *meta, uint64_t time)
{
    const struct meta_variable *variable = &meta->variable;
    if (meta->kind == META_WAITS)
        load_batch(waits, &meta->waits);
    else if (meta->kind == META_BLOCKED)
        load_blocked(waits, &meta->blocked, time);
    else if (meta->kind == META_VARIABLE && code_loader_module(waits->code, variable->module))
        *pair_map_slot(&waits->variables, variable->address,
                       task_loader_process(waits->tasks, variable->pid)) =
            code_loader_location(waits->code, code_loader_module(waits->code, variable->module),
                                 variable->offset);
}

static void end_open_stint(WaitLoader *waits, const struct progress *progress)
{
    if (!progress->stint || progress->ended)
        return;
    struct stint *stint = profile_stint(waits->profile, progress->stint - 1);
    const struct profile_thread *thread = profile_thread(waits->profile, stint->thread);
    stint->left_again = profile_life(waits->profile, thread->start, thread->end).until;
    stint->unfinished = !progress->running && thread->end == NO_TIME;
    if (!progress->running)
        stint->entered = stint->left_again;
}

static void order_times(const Profile *profile, struct stint *stint)
{
    stint->left = CLAMP(stint->left, profile->extent.begin, profile->extent.end);
    stint->entered = CLAMP(stint->entered, stint->left, profile->extent.end);
    stint->left_again = CLAMP(stint->left_again, stint->entered, profile->extent.end);
    /* Had it been blocked since before the trace, the recorder would have had time to describe it.
     */
    bool only_queued = profile->tells.system == SYSTEM_LINUX && stint->is_first &&
                       stint->switched_in && !stint->wake && !stint->evidence &&
                       (stint->stack || stint->entered - stint->left < FIRST_LOOK_NS);
    bool was_runnable = stint->state != ETL_THREAD_WAITING || only_queued;
    uint64_t woken = stint->wake ? profile_wake(profile, stint->wake)->time : stint->entered;
    stint->ready = was_runnable ? stint->left : CLAMP(woken, stint->left, stint->entered);
    if (was_runnable && stint->state == ETL_THREAD_WAITING)
        stint->state = ETL_THREAD_READY;
    if (profile->tells.system == SYSTEM_WINDOWS)
        stint->process_name = profile_process_of(profile, stint->thread)->name;
}

void wait_loader_finish(WaitLoader *waits)
{
    Profile *profile = waits->profile;
    if (!profile->tells.waits)
        g_array_set_size(profile->waiting.stints, 0);
    for (guint thread = 1; profile->tells.waits && thread < profile->tasks.threads->len; thread++) {
        if (profile_thread(profile, thread)->tid == 0)
            continue;
        struct progress *progress = progress_of(waits, thread, 0);
        latest_stint(waits, progress, thread);
        end_open_stint(waits, progress);
    }
    for (guint cpu = 0; profile->tells.waits && cpu < waits->cpus->len; cpu++)
        end_open_stint(waits, &cpu_at(waits, cpu)->idle);
    for (guint i = 0; i < profile->waiting.stints->len; i++)
        order_times(profile, profile_stint(profile, i));
}
