/* Findings about stacks that break. */
#include "base/problems.h"
#include "profiler/analysis/findings/finding_rules.h"
#include "profiler/analysis/model/frame_walk.h"
#include "profiler/analysis/model/stack_breaks.h"

#define LEAST_STACKS_OF_A_SOURCE 100

/* The module of the outermost frame that the walk reached. */
static uint32_t last_module(const Profile *profile, uint32_t stack)
{
    uint32_t last = 0;
    for (const struct stack_node *node = profile_stack(profile, stack); node->caller;
         node = profile_stack(profile, node->caller)) {
        uint32_t index = profile_location(profile, node->location)->module;
        const struct profile_module *module = profile_module(profile, index);
        const struct runtime *runtime =
            module->kind == FRAME_INTERPRETED ? runtime_of_module(module) : NULL;
        last = last && (!index || (runtime && runtime->has_frames_on_heap)) ? last : index;
    }
    return last;
}

/* The usual remedies are for C code that the user has built. */
static const char *remedy_for(const Profile *profile, unsigned reason, uint32_t index)
{
    const struct profile_module *module = profile_module(profile, index);
    if (reason == STACK_OTHER_STACK && g_strcmp0(module->language, "go") == 0)
        return "Self shares are right. While Go grows a goroutine's stack, in runtime.morestack, "
               "nothing leads back to it. For C code under cgo, add -fno-omit-frame-pointer to "
               "CGO_CFLAGS.";
    if (reason == STACK_NO_FILE && profile->origin.recorder)
        return g_str_equal(module->names_problem, NO_BUILD_ID) ? NO_BUILD_ID_REMEDY
                                                               : NO_SUCH_BUILD_REMEDY;
    if (reason == STACK_UNREADABLE && profile->origin.recorder)
        return "Self shares are right. `truecycle record` maps such pages when it meets them.";
    if (reason != STACK_NO_RULE && reason != STACK_BAD_FRAME && reason != STACK_UNMAPPED)
        return stack_break_describe(reason)->remedy;
    const char *for_generated =
        module->kind == FRAME_GENERATED ? runtime_of_generated(profile, index)->for_stacks : NULL;
    if (module->kind == FRAME_GENERATED || module->kind == FRAME_INTERPRETED)
        return for_generated ? for_generated
                             : "Self shares are right; the totals of outer callers are too low.";
    if (g_strcmp0(module->language, "go") == 0)
        return "Self shares are right. Go before 1.18 needs its DWARF for whole stacks, so link it "
               "without -w or -s.";
    if (g_strcmp0(module->language, "rust") == 0 && reason == STACK_NO_RULE)
        return "Build it with RUSTFLAGS='-C force-unwind-tables=yes'.";
    if (reason == STACK_NO_RULE && is_packaged(module))
        return "Self shares are right, but the totals of that code's callers are too low. Its "
               "debug package may have the unwind information.";
    return stack_break_describe(reason)->remedy;
}

static void add_break(const Profile *profile, Assessment *assessment, unsigned reason, double share)
{
    g_autofree uint64_t *by_module = g_new0(uint64_t, profile->code.modules->len);
    for (guint i = 0; i < profile->sampling.samples->len; i++)
        if (profile_sample(profile, i)->stack_break == reason)
            by_module[last_module(profile, profile_sample(profile, i)->stack)]++;

    const struct stack_break_words *words = stack_break_describe(reason);
    uint32_t worst = index_of_largest(by_module, profile->code.modules->len);
    g_autofree char *copy =
        reason == STACK_SMALL_COPY
            ? g_strdup_printf(" The copy is %.3g KB.", profile->origin.copy_bytes / 1024.0)
            : NULL;
    assessment_add(assessment, words->code, share, remedy_for(profile, reason, worst),
                   "%s of stacks %s; most stop in %s.%s", readable_share(share).text, words->cause,
                   profile_module(profile, worst)->name, copy ? copy : "");
}

struct stack_counts {
    uint64_t all, by_reason[STACK_BREAK_LIMIT];
};

static double whole_share(const struct stack_counts *counts)
{
    return share_of(counts->by_reason[STACK_WHOLE], counts->all);
}

/* Those of all sources, unless one source's break far more often, which the others would hide. */
static struct stack_counts count_stacks(const Profile *profile, uint64_t *of_all_sources)
{
    g_autofree struct stack_counts *by_source =
        g_new0(struct stack_counts, profile->sampling.sources->len);
    struct stack_counts worst = {0};
    for (guint i = 0; i < profile->sampling.samples->len; i++) {
        const struct sample *sample = profile_sample(profile, i);
        worst.all += sample->has_stack;
        worst.by_reason[sample->stack_break] += sample->has_stack;
        by_source[sample->source].all += sample->has_stack;
        by_source[sample->source].by_reason[sample->stack_break] += sample->has_stack;
    }
    uint32_t shown = profile->sampling.main_source;
    if (profile_source(profile, shown)->samples > 0 && by_source[shown].all == 0)
        worst = (struct stack_counts){0};
    *of_all_sources = worst.all;
    for (guint i = 0; i < profile->sampling.sources->len; i++)
        if (worst.all && by_source[i].all >= LEAST_STACKS_OF_A_SOURCE &&
            whole_share(&by_source[i]) < whole_share(&worst) - NOTABLE_STACK_SHARE)
            worst = by_source[i];
    return worst;
}

void findings_of_stacks(const Profile *profile, Assessment *assessment)
{
    uint64_t stacks;
    const struct stack_counts counts = count_stacks(profile, &stacks);
    assessment->complete_stacks =
        stacks && profile->tells.stack_roots ? whole_share(&counts) : NO_SHARE;

    guint first = assessment->findings->len;
    for (unsigned reason = STACK_WHOLE + 1; reason < STACK_BREAK_LIMIT; reason++)
        if (share_of(counts.by_reason[reason], counts.all) >= NOTABLE_STACK_SHARE)
            add_break(profile, assessment, reason, share_of(counts.by_reason[reason], counts.all));

    double broken = assessment_total_share(assessment, first);
    for (guint i = first; broken > TOLERATED_SHARE && i < assessment->findings->len; i++)
        ((struct finding *)assessment->findings->pdata[i])->severity = VERDICT_DEGRADED;

    double inferred = MIN(share_of(profile->sampling.frame_pointer_stacks, stacks), 1);
    if (inferred >= NOTABLE_STACK_SHARE && profile->tells.stack_roots)
        assessment_add(assessment, "frame-pointers", inferred,
                       "Self shares are right. A function that sets up no frame hides its caller.",
                       "%s of stacks pass through code without unwind information, where frame "
                       "pointers were followed.",
                       readable_share(inferred).text);
}
