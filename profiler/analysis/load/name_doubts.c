#include "profiler/analysis/load/name_doubts.h"

struct doubt {
    bool is_open;
    uint64_t since;
    struct span wrong; /* covers all earlier doubts that were not confirmed */
};

struct name_doubts {
    GArray *by_process;
};

NameDoubts *name_doubts_new(void)
{
    NameDoubts *doubts = g_new(NameDoubts, 1);
    doubts->by_process = g_array_new(false, true, sizeof(struct doubt));
    return doubts;
}

void name_doubts_free(NameDoubts *doubts)
{
    g_array_unref(doubts->by_process);
    g_free(doubts);
}

static struct doubt *doubt_about(const NameDoubts *doubts, uint32_t process)
{
    return process < doubts->by_process->len
               ? &g_array_index(doubts->by_process, struct doubt, process)
               : NULL;
}

void name_doubts_raise(NameDoubts *doubts, uint32_t process, uint64_t time)
{
    g_array_set_size(doubts->by_process, MAX(doubts->by_process->len, process + 1));
    struct doubt *doubt = doubt_about(doubts, process);
    if (!doubt->is_open)
        *doubt = (struct doubt){true, time, doubt->wrong};
}

void name_doubts_settle(NameDoubts *doubts, uint32_t process, uint64_t time, bool is_confirmed)
{
    struct doubt *doubt = doubt_about(doubts, process);
    if (!doubt || !doubt->is_open)
        return;
    doubt->is_open = false;
    if (!is_confirmed)
        doubt->wrong = (struct span){doubt->wrong.until ? doubt->wrong.from : doubt->since, time};
}

static void check_name(const NameDoubts *doubts, const Profile *profile, uint32_t thread,
                       uint64_t time, const char **name)
{
    const struct doubt *doubt = doubt_about(doubts, profile_thread(profile, thread)->process);
    if (doubt && ((doubt->is_open && time >= doubt->since) ||
                  (time >= doubt->wrong.from && time < doubt->wrong.until)))
        *name = profile_process(profile, 0)->name;
}

void name_doubts_apply(const NameDoubts *doubts, Profile *profile)
{
    if (doubts->by_process->len == 0)
        return;
    for (guint i = 0; i < profile->sampling.samples->len; i++) {
        struct sample *sample = profile_sample(profile, i);
        check_name(doubts, profile, sample->thread, sample->time, &sample->process_name);
    }
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        struct stint *stint = profile_stint(profile, i);
        check_name(doubts, profile, stint->thread, stint->left, &stint->process_name);
    }
    for (guint i = 0; i < profile->paging.faults->len; i++) {
        struct fault *fault = profile_fault(profile, i);
        check_name(doubts, profile, fault->thread, fault->time, &fault->process_name);
    }
}
