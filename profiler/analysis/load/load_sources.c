#include "profiler/analysis/load/load_sources.h"

#include "base/time_units.h"

uint16_t load_sources_index(Profile *profile, uint32_t id)
{
    guint index = 0;
    while (index < profile->sampling.sources->len && profile_source(profile, index)->id != id)
        index++;
    if (index == profile->sampling.sources->len) {
        g_autofree char *name = g_strdup_printf("source %u", id);
        (void)PROFILE_ADD(profile->sampling.sources,
                          (struct source){.id = id, .name = profile_keep(profile, name)});
    }
    return (uint16_t)index;
}

void load_sources_collection(Profile *profile, const struct etl_record *record)
{
    struct etl_collection found;
    if (!etl_parse_collection(record, profile->text, &found) || found.source > UINT16_MAX)
        return;
    uint16_t index = load_sources_index(profile, found.source);
    struct source *source = profile_source(profile, index);
    if (!source->period)
        source->period = (uint64_t)found.interval * (index == TIMER_SOURCE ? 100 : 1);
    if (*found.name && index != TIMER_SOURCE)
        source->name = found.name;
}

void load_sources_group_masks(Profile *profile, struct cursor masks)
{
    cursor_u32(&masks);
    profile->sampling.asked_for_samples |= (cursor_u32(&masks) & ETL_GROUP_TIMER_SAMPLES) != 0;
}

static void add_source(Profile *profile, enum source_kind kind, const char *name, double total)
{
    (void)PROFILE_ADD(
        profile->sampling.sources,
        (struct source){kind, .name = name, .total = total, .in_seconds = kind != SOURCE_FAULTS});
}

/* Cycles come closest to time. A hybrid CPU has them for each type of core. */
static uint32_t choose_main_source(const Profile *profile)
{
    if ((profile->tells.system == SYSTEM_LINUX && profile->tells.cpu_time) ||
        profile_source(profile, TIMER_SOURCE)->samples > 0)
        return TIMER_SOURCE;
    uint32_t best = TIMER_SOURCE;
    for (guint i = 0; i < profile->counting.counters->len; i++) {
        const struct counter *counter = profile_counter(profile, i);
        if (counter->role == PMU_ROLE_CYCLES &&
            profile_source(profile, counter->source)->total >
                (best ? profile_source(profile, best)->total : 0))
            best = counter->source;
    }
    for (guint i = 0; !best && i < profile->sampling.sources->len; i++)
        best = profile_source(profile, i)->samples > 0 ? i : best;
    return best;
}

void load_sources_finish(Profile *profile)
{
    for (guint i = 0; i < profile->sampling.sources->len; i++) {
        struct source *source = profile_source(profile, i);
        source->in_seconds = i == TIMER_SOURCE;
        source->total = source->in_seconds ? time_in_seconds(profile->account.total)
                                           : source_weigh(source, source->sampled);
    }
    profile->sampling.main_source = choose_main_source(profile);
    if (profile->tells.waits) {
        add_source(profile, SOURCE_WAIT, "wait", time_in_seconds(profile->waiting.wait_time));
        add_source(profile, SOURCE_WALL, "wall",
                   time_in_seconds(profile->account.total + profile->waiting.wait_time +
                                   profile->waiting.inactive_time));
    }
    if (profile->tells.faults)
        add_source(profile, SOURCE_FAULTS, "faults", profile->paging.faults->len);
}
