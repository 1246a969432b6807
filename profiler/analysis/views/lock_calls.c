#include "profiler/analysis/views/lock_calls.h"

#include "base/globs.h"
#include "base/pair_map.h"
#include "profiler/analysis/model/frame_walk.h"
#include "profiler/analysis/views/selected_samples.h"

/* A lock that was used from a place, or somewhere below a path of functions. */
struct claim {
    uint32_t lock; /* or NO_LOCK, for calls that never waited */
    uint32_t next; /* of the same key */
    double count;
};

enum call_role {
    CALL_UNSEEN,
    CALL_OTHER,
    CALL_TAKES,
    CALL_RELEASES,
};

struct call {
    uint32_t place; /* the stack of the caller */
    enum call_role role;
};

struct attribution {
    const Profile *profile;
    struct call *calls;           /* by stack, once they are known */
    GArray *claims;               /* from 1 */
    struct pair_map first_claims; /* by key, and 1 for a path or 0 for a place */
    struct pair_map claim_of;     /* by those two and the lock */
    struct pair_map paths;
    double *seconds;
};

enum {
    MOST_FRAMES_IN_A_CALL = 4, /* outside the kernel, and not inlined */
    MOST_CALLERS_APART = 4,
};

static struct call call_in(struct attribution *attribution, uint32_t stack)
{
    static const char *const releases[] = {"*pthread_*_unlock*",
                                           "*pthread_cond_signal*",
                                           "*pthread_cond_broadcast*",
                                           "*lll_lock_wake*",
                                           "*sem_post*",
                                           "*Mutex*::wake*",
                                           "drop_gil",
                                           NULL};
    static const char *const takes[] = {"*pthread_mutex_*lock*",
                                        "*pthread_rwlock_*lock*",
                                        "*pthread_cond_*wait*",
                                        "*lll_lock_wait*",
                                        "*sem_*wait*",
                                        "*lock_contended*",
                                        "take_gil",
                                        NULL};
    struct call *call = &attribution->calls[stack];
    if (call->role)
        return *call;
    call->role = CALL_OTHER;
    unsigned depth = 0;
    for (struct frame_walk walk = frame_walk_start(attribution->profile,
                                                   profile_user_stack(attribution->profile, stack));
         frame_walk_next(&walk) && depth < MOST_FRAMES_IN_A_CALL; depth += !walk.is_inlined) {
        bool is_release = globs_match(walk.function->name, releases);
        if (is_release || globs_match(walk.function->name, takes))
            *call = (struct call){profile_stack(attribution->profile, walk.stack)->caller,
                                  is_release ? CALL_RELEASES : CALL_TAKES};
    }
    return *call;
}

static void claim(struct attribution *attribution, uint32_t key, bool is_path, uint32_t lock,
                  double count)
{
    uint32_t *number = pair_map_slot(&attribution->claim_of, (uint64_t)key * 2 + is_path, lock);
    if (!*number) {
        uint32_t *first = pair_map_slot(&attribution->first_claims, key, is_path);
        *first = *number = PROFILE_ADD(attribution->claims, (struct claim){lock, *first});
    }
    g_array_index(attribution->claims, struct claim, *number).count += count;
}

/* A number for each path of functions from the root to a frame of the place, the shortest first. */
static GArray *paths_to(struct attribution *attribution, uint32_t place)
{
    GArray *paths = g_array_new(false, false, sizeof(uint32_t));
    for (struct frame_walk walk = frame_walk_start(attribution->profile, place);
         frame_walk_next(&walk);)
        g_array_prepend_val(paths, walk.frame->function);
    for (guint i = 0, path = 0; i < paths->len; i++) {
        uint32_t *number =
            pair_map_slot(&attribution->paths, path, g_array_index(paths, uint32_t, i));
        *number = *number ? *number : (uint32_t)attribution->paths.count;
        path = g_array_index(paths, uint32_t, i) = *number;
    }
    return paths;
}

static void claim_paths(struct attribution *attribution, uint32_t place)
{
    g_autoptr(GArray) paths = paths_to(attribution, place);
    for (uint32_t next = pair_map_get(&attribution->first_claims, place, false); next;) {
        struct claim found = g_array_index(attribution->claims, struct claim, next);
        for (guint i = 0; i < paths->len; i++)
            claim(attribution, g_array_index(paths, uint32_t, i), true, found.lock, found.count);
        next = found.next;
    }
}

static void note_call(struct attribution *attribution, GHashTable *places, uint32_t stack,
                      uint32_t lock)
{
    struct call call = call_in(attribution, stack);
    if (call.role != CALL_OTHER)
        claim(attribution, call.place, false, lock, 1);
    if (call.role == CALL_TAKES)
        g_hash_table_add(places, GUINT_TO_POINTER(call.place));
}

static void share_out(struct attribution *attribution, uint32_t first, double seconds)
{
    const struct claim *claims = &g_array_index(attribution->claims, struct claim, 0);
    double total = 0;
    for (uint32_t next = first; next; next = claims[next].next)
        total += claims[next].count;
    for (uint32_t next = first; next; next = claims[next].next)
        if (claims[next].lock != NO_LOCK)
            attribution->seconds[claims[next].lock] += seconds * claims[next].count / total;
}

static void attribute(struct attribution *attribution, uint32_t stack, double seconds)
{
    struct call call = call_in(attribution, stack);
    if (call.role == CALL_OTHER)
        return;
    uint32_t first = pair_map_get(&attribution->first_claims, call.place, false);
    g_autoptr(GArray) paths = first ? NULL : paths_to(attribution, call.place);
    for (guint up = 1; !first && up <= MIN(paths->len, MOST_CALLERS_APART); up++)
        first = pair_map_get(&attribution->first_claims,
                             g_array_index(paths, uint32_t, paths->len - up), true);
    share_out(attribution, first, seconds);
}

static void gather_claims(struct attribution *attribution, const Locks *locks, const Table *sampled)
{
    const Profile *profile = attribution->profile;
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        if (locks->of_stint[i] == NO_LOCK)
            continue;
        const struct stint *stint = profile_stint(profile, i);
        note_call(attribution, places, stint->stack, locks->of_stint[i]);
        if (stint_waker_stack(profile, stint))
            note_call(attribution, places, stint_waker_stack(profile, stint), locks->of_stint[i]);
    }
    for (size_t row = 0; row < sampled->row_count; row++) {
        uint32_t stack = (uint32_t)table_cell(sampled, row, 0).integer;
        struct call call = call_in(attribution, stack);
        if (call.role == CALL_TAKES && !pair_map_get(&attribution->first_claims, call.place, false))
            note_call(attribution, places, stack, NO_LOCK);
    }
    GHashTableIter all;
    void *place;
    for (g_hash_table_iter_init(&all, places); g_hash_table_iter_next(&all, &place, NULL);)
        claim_paths(attribution, GPOINTER_TO_UINT(place));
}

double *lock_calls_cpu_time(const Profile *profile, const Locks *locks, struct selection selection)
{
    g_autofree struct call *calls = g_new0(struct call, profile->code.stacks->len);
    g_autoptr(GArray) claims = g_array_set_size(g_array_new(false, true, sizeof(struct claim)), 1);
    struct attribution attribution = {profile, calls, claims,
                                      .seconds = g_new0(double, locks->locks->len + 1)};

    /* The waits have been selected with it already, so it cannot fail. */
    selection.source = TIMER_SOURCE;
    g_autoptr(Table) sampled = selected_samples_query(
        profile, &selection, &(struct query){.columns = {PLAIN("stack_id"), SUM("weight", NULL)}},
        NULL);
    gather_claims(&attribution, locks, sampled);
    for (size_t row = 0; row < sampled->row_count; row++)
        attribute(&attribution, (uint32_t)table_cell(sampled, row, 0).integer,
                  table_cell(sampled, row, 1).real);
    pair_map_clear(&attribution.first_claims);
    pair_map_clear(&attribution.claim_of);
    pair_map_clear(&attribution.paths);
    return attribution.seconds;
}
