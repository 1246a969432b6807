#include "profiler/analysis/load/derive/off_cpu.h"

#include "base/pair_map.h"
#include "profiler/analysis/load/derive/wait_estimates.h"
#include "profiler/analysis/load/derive/wait_kinds.h"
#include "profiler/analysis/load/derive/wait_patterns.h"

/* Runnable time goes under a leaf of its own, below the place where the thread will go on. */
static void complete_stacks(Profile *profile)
{
    uint32_t unseen = profile_add_marker(profile, "[wait not sampled]");
    uint32_t runnable = profile_add_marker(profile, "[runnable]");
    struct pair_map leaves = {0};
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        struct stint *stint = profile_stint(profile, i);
        stint->runnable_stack = runnable;
        if (!stint->stack) {
            stint->stack = unseen;
            continue;
        }
        uint32_t caller = profile_user_stack(profile, stint->stack);
        uint32_t *leaf = pair_map_slot(&leaves, caller, 0);
        if (!*leaf)
            *leaf = PROFILE_ADD(
                profile->code.stacks,
                (struct stack_node){caller, profile_stack(profile, runnable)->location});
        stint->runnable_stack = *leaf;
    }
    pair_map_clear(&leaves);
}

/*
 * The task clock also runs while the kernel switches, for some microseconds each time. That is
 * taken off the time between the runs, so that a thread's three times add up to its life.
 */
static void charge_switching(Profile *profile)
{
    g_autofree uint64_t *running = g_new0(uint64_t, profile->tasks.threads->len);
    g_autofree uint32_t *switches = g_new0(uint32_t, profile->tasks.threads->len);
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        const struct stint *stint = profile_stint(profile, i);
        running[stint->thread] += stint->left_again - stint->entered;
        switches[stint->thread]++;
    }
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        struct stint *stint = profile_stint(profile, i);
        const struct profile_thread *thread = profile_thread(profile, stint->thread);
        uint64_t clock = thread->cpu_time == NO_TIME ? 0 : thread->cpu_time + thread->stolen_time;
        uint64_t excess = clock - MIN(clock, running[stint->thread]);
        uint64_t share = excess / switches[stint->thread]--;
        stint->charged = (uint32_t)MIN(MIN(share, stint->entered - stint->left), UINT32_MAX);
        running[stint->thread] += stint->charged;
    }
}

static int compare_edges(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void count_busy_cpus(Profile *profile)
{
    /* An edge is a time, doubled, and 1 if a run starts there: ends then sort first. */
    g_autoptr(GArray) edges = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        const struct stint *stint = profile_stint(profile, i);
        if (!stint->is_idle && stint->left_again > stint->entered - stint->charged)
            g_array_append_vals(
                edges,
                (uint64_t[]){(stint->entered - stint->charged) * 2 + 1, stint->left_again * 2}, 2);
    }
    g_array_append_vals(edges, &(uint64_t){profile->extent.end * 2 + 1}, 1);
    g_array_sort(edges, compare_edges);

    uint64_t last = profile->extent.begin;
    guint busy = 0;
    for (guint i = 0; i < edges->len; i++) {
        uint64_t edge = g_array_index(edges, uint64_t, i);
        guint level = MIN(busy, profile->file.header.cpu_count); /* more only after a lost record */
        if (edge / 2 > last) {
            g_array_set_size(profile->waiting.busy_times,
                             MAX(profile->waiting.busy_times->len, level + 1));
            g_array_index(profile->waiting.busy_times, uint64_t, level) += edge / 2 - last;
        }
        last = edge / 2;
        busy = edge % 2 ? busy + 1 : busy - 1;
    }
    uint64_t *idle =
        profile->waiting.busy_times->len ? (uint64_t *)profile->waiting.busy_times->data : NULL;
    if (idle)
        *idle -= MIN(profile->extent.missing, *idle);
}

void off_cpu_settle(Profile *profile)
{
    if (!profile->tells.waits)
        return;
    wait_kinds_settle(profile);
    if (profile->tells.system == SYSTEM_LINUX) {
        wait_patterns_find_semaphore_locks(profile);
        wait_patterns_find_killed_waiters(profile);
        wait_estimates_fill(profile);
        charge_switching(profile);
    }
    complete_stacks(profile);
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        const struct stint *stint = profile_stint(profile, i);
        if (stint->is_idle)
            continue;
        profile_thread(profile, stint->thread)->wait_time += span_length(stint_blocked(stint));
        profile_thread(profile, stint->thread)->inactive_time += span_length(stint_runnable(stint));
        profile->waiting.wait_time += span_length(stint_blocked(stint));
        profile->waiting.inactive_time += span_length(stint_runnable(stint));
    }
    /* A thread whose CPU the hypervisor has taken is runnable, but does not run. */
    for (guint i = 0; i < profile->tasks.threads->len; i++)
        profile_thread(profile, i)->inactive_time += profile_thread(profile, i)->stolen_time;
    profile->waiting.inactive_time += profile->account.gaps[GAP_STOLEN];
    count_busy_cpus(profile);
}
