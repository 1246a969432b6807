#include "profiler/analysis/model/slot_shares.h"

#include "profiler/analysis/model/counter_totals.h"

/* A number of slots, and how far it may be off. */
struct slots {
    double count, margin;
};

static struct slots plus(struct slots a, double sign, struct slots b)
{
    return (struct slots){a.count + sign * b.count, a.margin + b.margin};
}

static bool tells_of_slots(const struct counter *counter)
{
    return counter->about.slot_part > PMU_SLOTS_NONE &&
           counter->about.slot_part < PMU_SLOT_PART_COUNT;
}

bool slot_shares_were_asked(const Profile *profile)
{
    for (guint i = 0; i < profile->counting.counters->len; i++)
        if (tells_of_slots(profile_counter(profile, i)))
            return true;
    return false;
}

/* Adds up the types of core. Returns a bit for each part that has a counter. */
static unsigned sum_parts(const Profile *profile, const struct run *run, struct slots *parts,
                          struct slot_shares *shares)
{
    unsigned present = 0;
    for (guint i = 0; i < profile->counting.counters->len; i++) {
        const struct counter *counter = profile_counter(profile, i);
        if (!tells_of_slots(counter))
            continue;
        struct count count = counter_total(profile, run, i);
        double slots = count.value * counter->about.slots_each;
        struct slots *part = &parts[counter->about.slot_part];
        *part = plus(*part, 1, (struct slots){slots, slots * count.margin});
        present |= 1U << counter->about.slot_part;
        shares->scaled |= count.scaled;
        shares->scope = counter_scope(counter);
        if (!count.known && !count.had_no_chance)
            shares->reason = count.reason;
    }
    return present;
}

struct slot_shares slot_shares_of(const Profile *profile, const struct run *run)
{
    if (!run || !slot_shares_were_asked(profile))
        return (struct slot_shares){"it takes `stat --topdown`"};
    struct slot_shares shares = {0};
    struct slots parts[PMU_SLOT_PART_COUNT] = {0};
    unsigned present = sum_parts(profile, run, parts, &shares);

    struct slots retired = parts[PMU_SLOTS_RETIRED];
    struct slots wasted =
        present >> PMU_SLOTS_ISSUED & 1
            ? plus(plus(parts[PMU_SLOTS_ISSUED], -1, retired), 1, parts[PMU_SLOTS_RECOVERY])
            : parts[PMU_SLOTS_BAD_SPECULATION];
    struct slots others = plus(plus(retired, 1, wasted), 1, parts[PMU_SLOTS_FRONTEND]);
    struct slots all = present >> PMU_SLOTS_ALL & 1 ? parts[PMU_SLOTS_ALL]
                                                    : plus(others, 1, parts[PMU_SLOTS_BACKEND]);
    const struct slots sums[SLOT_SHARE_COUNT] = {
        retired, wasted, parts[PMU_SLOTS_FRONTEND],
        present >> PMU_SLOTS_BACKEND & 1 ? parts[PMU_SLOTS_BACKEND] : plus(all, -1, others)};

    if (!shares.reason && all.count <= 0)
        shares.reason = "no slots were counted";
    for (size_t i = 0; !shares.reason && i < SLOT_SHARE_COUNT; i++) {
        shares.of[i] = CLAMP(sums[i].count / all.count, 0, 1);
        shares.margins[i] = sums[i].margin / all.count;
    }
    return shares;
}
