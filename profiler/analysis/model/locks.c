#include "profiler/analysis/model/locks.h"

#include <inttypes.h>
#include <linux/futex.h>

#include "base/pair_map.h"

/* One for each address. Those of one lock lead to its oldest. */
static uint32_t leader_of(GArray *leaders, uint32_t index)
{
    uint32_t *leader = &g_array_index(leaders, uint32_t, 0);
    while (leader[index] != index)
        index = leader[index] = leader[leader[index]];
    return index;
}

static void join(GArray *leaders, uint32_t a, uint32_t b)
{
    a = leader_of(leaders, a);
    b = leader_of(leaders, b);
    g_array_index(leaders, uint32_t, MAX(a, b)) = MIN(a, b);
}

static void find_addresses(const Profile *profile, Locks *locks, GArray *leaders)
{
    struct pair_map addresses = {0};
    struct pair_map places = {0};
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        const struct stint *stint = profile_stint(profile, i);
        locks->of_stint[i] = NO_LOCK;
        if (!stint->address)
            continue;
        uint32_t process = profile_thread(profile, stint->thread)->process;
        /* Processes that share a lock mostly got it by fork, and so at one address. */
        bool is_shared = stint->kind == WAIT_LOCK && !stint->variable &&
                         !(stint->operation & FUTEX_PRIVATE_FLAG);
        uint32_t *number = pair_map_slot(
            &addresses, stint->address, (is_shared ? 0 : process * 2) + (stint->kind == WAIT_LOCK));
        if (!*number) {
            *number = PROFILE_ADD(locks->locks, (struct lock){stint->address, 1, process,
                                                              stint->variable, stint->kind}) +
                      1;
            g_array_append_vals(leaders, &(uint32_t){*number - 1}, 1);
        }
        uint32_t index = locks->of_stint[i] = *number - 1;
        if (stint->variable)
            continue;
        uint32_t *first =
            pair_map_slot(&places, profile_user_stack(profile, stint->stack), process);
        *first = *first ? *first : index + 1;
        join(leaders, *first - 1, index);
    }
    pair_map_clear(&addresses);
    pair_map_clear(&places);
}

Locks locks_find(const Profile *profile)
{
    Locks locks = {g_array_new(false, false, sizeof(struct lock)),
                   g_new(uint32_t, profile->waiting.stints->len + 1)};
    g_autoptr(GArray) leaders = g_array_new(false, false, sizeof(uint32_t));
    find_addresses(profile, &locks, leaders);

    g_autofree uint32_t *merged = g_new(uint32_t, leaders->len + 1);
    guint count = 0;
    for (guint i = 0; i < leaders->len; i++) {
        uint32_t leader = leader_of(leaders, i);
        merged[i] = leader == i ? count++ : merged[leader];
        if (leader == i)
            *locks_at(&locks, merged[i]) = *locks_at(&locks, i);
        else
            locks_at(&locks, merged[i])->addresses++;
    }
    g_array_set_size(locks.locks, count);
    for (guint i = 0; i < profile->waiting.stints->len; i++)
        if (locks.of_stint[i] != NO_LOCK)
            locks.of_stint[i] = merged[locks.of_stint[i]];
    return locks;
}

void locks_clear(Locks *locks)
{
    g_array_unref(locks->locks);
    g_free(locks->of_stint);
}

char *lock_name(const Profile *profile, const struct lock *lock)
{
    if (lock->variable)
        return g_strdup(profile_variable_name(profile, lock->variable));
    return lock->addresses > 1 ? g_strdup_printf("%u unnamed, from one place", lock->addresses)
                               : g_strdup_printf("0x%" PRIx64, lock->address);
}
