/* Findings about stacks that break and frames that have no name. */
#include "profiler/analysis/finding_rules.h"
#include "profiler/analysis/stack_breaks.h"

#define NOTABLE_SHARE 0.005

enum {
    MODULES_LISTED = 3
};

#define GENERATED_STACKS_REMEDY                                                                    \
    "Have the runtime keep frame pointers, as with java -XX:+PreserveFramePointer."
#define DEBUG_FILES_REMEDY                                                                         \
    "Give --symbol-path; or install the debug package (NAME-dbg or NAME-dbgsym) or build with "    \
    "-g, and record again. Until then such code shows as module+0xstart."
#define GENERATED_NAMES_REMEDY                                                                     \
    "Have the runtime write a perf map before the recording ends, as with node "                   \
    "--perf-basic-prof. Java does at `jcmd PID Compiler.perfmap`, or at its exit with "            \
    "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit. A jitdump may be held back until "     \
    "the runtime ends."

static bool counts(const struct sample *sample)
{
    return !sample->is_idle && (sample->has_stack || sample->source == TIMER_SOURCE);
}

static uint32_t largest(const uint64_t *values, guint count)
{
    uint32_t best = 0;
    for (guint i = 1; i < count; i++)
        if (values[i] > values[best])
            best = i;
    return best;
}

/* The module of the outermost frame that was reached. */
static uint32_t last_module(const Profile *profile, uint32_t stack)
{
    const struct stack_node *node = profile_stack(profile, stack);
    while (node->caller && profile_stack(profile, node->caller)->caller)
        node = profile_stack(profile, node->caller);
    return profile_location(profile, node->location)->module;
}

static void add_break(const Profile *profile, Assessment *assessment, unsigned reason, double share)
{
    g_autofree uint64_t *by_module = g_new0(uint64_t, profile->modules->len);
    for (guint i = 0; i < profile->samples->len; i++)
        if (profile_sample(profile, i)->stack_break == reason)
            by_module[last_module(profile, profile_sample(profile, i)->stack)]++;

    const struct stack_break_words *words = stack_break_describe(reason);
    uint32_t worst = largest(by_module, profile->modules->len);
    const char *remedy = reason == STACK_NO_RULE && is_generated(profile, worst)
                             ? GENERATED_STACKS_REMEDY
                             : words->remedy;
    finding_add(assessment, words->code, share, remedy, "%s of stacks %s; most stop in %s.",
                figure_share(share).text, words->cause, profile_module(profile, worst)->name);
}

static void assess_breaks(const Profile *profile, Assessment *assessment)
{
    uint64_t by_reason[STACK_BREAK_LIMIT] = {0};
    uint64_t stacks = 0;
    for (guint i = 0; i < profile->samples->len; i++) {
        const struct sample *sample = profile_sample(profile, i);
        stacks += sample->has_stack;
        by_reason[sample->stack_break] += sample->has_stack;
    }
    /* Windows does not say whether a stack reached its root. */
    assessment->complete_stacks =
        stacks && profile->is_ours ? share_of(by_reason[STACK_WHOLE], stacks) : NO_SHARE;

    guint first = assessment->findings->len;
    for (unsigned reason = STACK_WHOLE + 1; reason < STACK_BREAK_LIMIT; reason++)
        if (share_of(by_reason[reason], stacks) >= NOTABLE_SHARE)
            add_break(profile, assessment, reason, share_of(by_reason[reason], stacks));

    double broken = findings_total_share(assessment, first);
    for (guint i = first; broken > TOLERATED_SHARE && i < assessment->findings->len; i++)
        ((struct finding *)assessment->findings->pdata[i])->severity = VERDICT_DEGRADED;

    double inferred = MIN(share_of(profile->frame_pointer_stacks, stacks), 1);
    if (inferred >= NOTABLE_SHARE)
        finding_add(assessment, "frame-pointers", inferred,
                    "Self shares are right. A function that sets up no frame hides its caller.",
                    "%s of stacks pass through code without unwind information, where frame "
                    "pointers were followed.",
                    figure_share(inferred).text);
}

static uint64_t *count_samples_by_stack(const Profile *profile)
{
    uint64_t *samples = g_new0(uint64_t, profile->stacks->len);
    for (guint i = 0; i < profile->samples->len; i++)
        samples[profile_sample(profile, i)->stack] += counts(profile_sample(profile, i));
    return samples;
}

static void list_worst_modules(const Profile *profile, uint64_t *unnamed, uint64_t frames,
                               GString *list)
{
    for (int listed = 0; listed < MODULES_LISTED; listed++) {
        uint32_t index = largest(unnamed, profile->modules->len);
        double share = share_of(unnamed[index], frames);
        if (listed > 0 && share < NOTABLE_SHARE)
            return;
        const struct profile_module *module = profile_module(profile, index);
        g_string_append_printf(
            list, "%s%s in %s (%s)", listed ? "; " : "", figure_share(share).text, module->name,
            *module->names_problem ? module->names_problem : "no symbol covers that code");
        unnamed[index] = 0;
    }
}

/* Under deep named stacks, this can be most samples and yet few frames. */
static double share_in_unnamed_code(const Profile *profile, const uint64_t *samples)
{
    uint64_t all = 0;
    uint64_t unnamed = 0;
    for (guint node = 0; node < profile->stacks->len; node++) {
        uint32_t function = profile_leaf(profile, node)->function;
        all += samples[node];
        unnamed +=
            profile_function(profile, function)->kind == FUNCTION_UNNAMED ? samples[node] : 0;
    }
    return share_of(unnamed, all);
}

static void assess_names(const Profile *profile, Assessment *assessment)
{
    g_autofree uint64_t *passes = count_samples_by_stack(profile);
    double self_share = share_in_unnamed_code(profile, passes);
    for (guint node = profile->stacks->len; node-- > 1;)
        passes[profile_stack(profile, node)->caller] += passes[node];

    g_autofree uint64_t *unnamed = g_new0(uint64_t, profile->modules->len);
    uint64_t by_kind[FUNCTION_MARKER + 1] = {0};

    for (guint node = 1; node < profile->stacks->len; node++) {
        const struct function *function =
            profile_function(profile, profile_leaf(profile, node)->function);
        by_kind[function->kind] += passes[node];
        unnamed[function->module] += function->kind == FUNCTION_UNNAMED ? passes[node] : 0;
    }
    uint64_t frames = by_kind[FUNCTION_NAMED] + by_kind[FUNCTION_UNNAMED];
    assessment->named_frames = frames ? share_of(by_kind[FUNCTION_NAMED], frames) : NO_SHARE;

    double share = share_of(by_kind[FUNCTION_UNNAMED], frames);
    if (share < NOTABLE_SHARE && self_share < TOLERATED_SHARE)
        return;
    uint64_t generated = 0;
    for (uint32_t module = 0; module < profile->modules->len; module++)
        generated += is_generated(profile, module) ? unnamed[module] : 0;
    double generated_share = share_of(generated, frames);
    bool of_generated = generated_share >= MIN(NOTABLE_SHARE, share / 2);
    bool of_files = share - generated_share >= MIN(NOTABLE_SHARE, share / 2);
    const char *remedy = !profile->is_ours
                             ? "Such code shows as module+0xoffset. Windows tools can name it."
                         : !of_generated ? DEBUG_FILES_REMEDY
                         : !of_files     ? GENERATED_NAMES_REMEDY
                                         : DEBUG_FILES_REMEDY " " GENERATED_NAMES_REMEDY;

    g_autoptr(GString) list = g_string_new(NULL);
    list_worst_modules(profile, unnamed, frames, list);
    finding_add(assessment, "symbols-missing", share, remedy,
                "%s of frames have no name: %s. %s of the samples were taken in such code.",
                figure_share(share).text, list->str, figure_share(self_share).text);
}

void assess_stacks(const Profile *profile, Assessment *assessment)
{
    assess_breaks(profile, assessment);
    assess_names(profile, assessment);
}
