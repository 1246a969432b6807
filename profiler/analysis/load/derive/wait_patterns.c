#include "profiler/analysis/load/derive/wait_patterns.h"

#include "base/globs.h"
#include "base/pair_map.h"
#include "base/time_units.h"
#include "profiler/analysis/model/frame_walk.h"

enum {
    LEAST_WAITS = 20,
    LAST_MOMENTS_NS = 100 * MS,
    SHORTEST_FATAL_WAIT_NS = 2 * LAST_MOMENTS_NS,
};

struct semaphore {
    uint32_t waits, threads, seen_wakes, wakes_by_waiters;
    bool is_python;
};

static bool has_frame(const Profile *profile, uint32_t stack, const char *pattern)
{
    unsigned depth = 0;
    for (struct frame_walk walk = frame_walk_start(profile, stack);
         frame_walk_next(&walk) && depth < 6;
         depth += !walk.is_inlined && walk.kind != FRAME_KERNEL)
        if (globs_match(walk.function->name, (const char *[]){pattern, NULL}))
            return true;
    return false;
}

static bool is_pythons(const Profile *profile, uint32_t stack)
{
    return has_frame(profile, stack, "PyThread_acquire_lock*") ||
           has_frame(profile, stack, "_PySemaphore_Wait") ||
           has_frame(profile, stack, "_PyParkingLot_Park");
}

static uint32_t process_of(const Profile *profile, const struct stint *stint)
{
    return profile_thread(profile, stint->thread)->process;
}

/* Without wakers, only Python's are taken on trust: its conditions use a new one for each wait. */
static bool acts_as_lock(const struct semaphore *semaphore)
{
    if (semaphore->threads < 2 || semaphore->waits < LEAST_WAITS)
        return false;
    return semaphore->seen_wakes ? semaphore->wakes_by_waiters > semaphore->seen_wakes / 2
                                 : semaphore->is_python;
}

void wait_patterns_find_semaphore_locks(Profile *profile)
{
    g_autoptr(GArray) semaphores = g_array_new(false, false, sizeof(struct semaphore));
    g_autofree int8_t *is_semaphore =
        g_new0(int8_t, profile->code.stacks->len); /* 1 or -1 once known */
    g_autofree uint32_t *number_of = g_new0(uint32_t, profile->waiting.stints->len + 1);
    struct pair_map numbers = {0};
    struct pair_map waiters = {0};
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        const struct stint *stint = profile_stint(profile, i);
        if (stint->kind == WAIT_CONDITION && !is_semaphore[stint->stack])
            is_semaphore[stint->stack] =
                has_frame(profile, stint->stack, "*sem_*wait*") || is_pythons(profile, stint->stack)
                    ? 1
                    : -1;
        if (stint->kind != WAIT_CONDITION || is_semaphore[stint->stack] < 0)
            continue;
        uint32_t *number = pair_map_slot(&numbers, stint->address, process_of(profile, stint));
        if (!*number)
            *number =
                PROFILE_ADD(semaphores,
                            (struct semaphore){.is_python = is_pythons(profile, stint->stack)}) +
                1;
        number_of[i] = *number;
        g_array_index(semaphores, struct semaphore, *number - 1).waits++;
        g_array_index(semaphores, struct semaphore, *number - 1).threads +=
            (*pair_map_slot(&waiters, *number, stint->thread))++ == 0;
    }
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        uint32_t waker = profile_wake(profile, profile_stint(profile, i)->wake)->thread;
        if (number_of[i] && waker) {
            g_array_index(semaphores, struct semaphore, number_of[i] - 1).seen_wakes++;
            g_array_index(semaphores, struct semaphore, number_of[i] - 1).wakes_by_waiters +=
                pair_map_get(&waiters, number_of[i], waker) > 0;
        }
    }
    for (guint i = 0; i < profile->waiting.stints->len; i++)
        if (number_of[i] &&
            acts_as_lock(&g_array_index(semaphores, struct semaphore, number_of[i] - 1)))
            profile_stint(profile, i)->kind = WAIT_LOCK;
    pair_map_clear(&numbers);
    pair_map_clear(&waiters);
}

static bool ends_with_process(const Profile *profile, const struct stint *stint)
{
    uint64_t end = profile_process_of(profile, stint->thread)->end;
    return stint->kind == WAIT_LOCK && end != NO_TIME && stint->entered + LAST_MOMENTS_NS > end &&
           stint->entered - stint->left > SHORTEST_FATAL_WAIT_NS &&
           !has_frame(profile, profile_wake(profile, stint->wake)->stack, "*futex_wake*");
}

void wait_patterns_find_killed_waiters(Profile *profile)
{
    /* One such wait may be a lock that came just in time. Two for different locks are not. */
    g_autofree uint64_t *first_lock = g_new0(uint64_t, profile->tasks.processes->len);
    g_autofree bool *has_two = g_new0(bool, profile->tasks.processes->len);
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        const struct stint *stint = profile_stint(profile, i);
        uint64_t *first = &first_lock[process_of(profile, stint)];
        if (ends_with_process(profile, stint)) {
            *first = *first ? *first : stint->address;
            has_two[process_of(profile, stint)] |= *first != stint->address;
        }
    }
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        struct stint *stint = profile_stint(profile, i);
        if (!ends_with_process(profile, stint))
            continue;
        int32_t status = profile_process_of(profile, stint->thread)->exit_status;
        bool was_killed = has_two[process_of(profile, stint)] ||
                          (status > 128 && status != ETL_NO_EXIT_STATUS) ||
                          has_frame(profile, profile_wake(profile, stint->wake)->stack, "*signal*");
        if (was_killed) {
            stint->unfinished = true;
            stint->wake = 0;
        }
    }
}
