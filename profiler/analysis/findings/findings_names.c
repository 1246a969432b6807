/* Findings about code that has no name. A report of addresses, or of an interpreter, is no answer.
 */
#include "base/problems.h"
#include "profiler/analysis/findings/finding_rules.h"
#include "profiler/analysis/model/stack_breaks.h"

#define MOST_UNNAMED_TIME 0.5
#define MOST_UNNAMED_SCRIPT_TIME 0.25

enum {
    MODULES_LISTED = 3
};

static const struct function *function_of(const Profile *profile, uint32_t stack)
{
    return profile_function(profile, profile_leaf(profile, stack)->function);
}

/* 1 for each that has a stack, or else the main source's period. 0 for one that does not count. */
static uint64_t weight_of(const Profile *profile, size_t index, bool of_any_source)
{
    const struct sample *sample = profile_sample(profile, index);
    if (sample->is_idle ||
        (sample->source != profile->sampling.main_source && !(of_any_source && sample->has_stack)))
        return 0;
    return of_any_source ? 1 : profile_sample_period(profile, index);
}

/* The share of all samples whose own function is of this kind. */
static double share_of_kind(const Profile *profile, bool of_any_source, enum function_kind kind)
{
    uint64_t all = 0;
    uint64_t found = 0;
    for (guint i = 0; i < profile->sampling.samples->len; i++) {
        uint64_t weight = weight_of(profile, i, of_any_source);
        all += weight;
        found += function_of(profile, profile_sample(profile, i)->stack)->kind == kind ? weight : 0;
    }
    return share_of(found, all);
}

static const char *remedy_for_unread(const Profile *profile)
{
    if (!profile->recording.stack_bytes)
        return "Record without --no-stacks.";
    if (!profile->tells.kernel)
        return "Frames must be read right after their sample. Record with sudo, which lets the "
               "recorder go first, or with --backend ptrace.";
    return "Frames cannot be read in a runtime's first and last milliseconds, so let it run for "
           "longer. Or the recorder came too late: try on a machine that is less busy.";
}

static const char *remedy_for(const Profile *profile, uint32_t index)
{
    const struct profile_module *module = profile_module(profile, index);
    if (!profile->tells.names)
        return "Such code shows as module+0xoffset. Windows tools can name it.";
    if (g_str_equal(module->names_problem, NO_BUILD_ID))
        return NO_BUILD_ID_REMEDY;
    if (g_str_equal(module->names_problem, NO_SUCH_BUILD))
        return NO_SUCH_BUILD_REMEDY;
    if (profile->origin.recorder && module->kind == FRAME_GENERATED)
        return "Name generated code with `perf inject --jit`, or record with truecycle.";
    if (profile->origin.recorder && (module->kind == FRAME_KERNEL || index == 0))
        return "What has no name at all shows as module+0xoffset.";
    if (profile_module(profile, index)->kind == FRAME_GENERATED)
        return runtime_of_generated(profile, index)->for_names;
    if (module->kind == FRAME_INTERPRETED)
        return remedy_for_unread(profile);
    if (module->kind == FRAME_KERNEL)
        return "For the kernel's names, record with sudo, with kernel.kptr_restrict at 1 or 0.";
    if (strstr(module->names_problem, OUT_OF_DESCRIPTORS))
        return DESCRIPTORS_REMEDY;
    if (g_strcmp0(module->language, "go") == 0)
        return "Go before 1.18, and C code under cgo, have names only if the program is built "
               "without -ldflags=-s and not stripped. Or give an unstripped copy with "
               "--symbol-path.";
    if (g_strcmp0(module->language, "rust") == 0)
        return "Build the Rust program with `strip = false` and `debug = true` in its Cargo "
               "profile, "
               "or give an unstripped copy with --symbol-path.";
    if (is_packaged(module) || runtime_of_module(module))
        return "Install the debug package (NAME-dbg or NAME-dbgsym) or set DEBUGINFOD_URLS, and "
               "record again; or give --symbol-path. Until then such code shows as module+0xstart.";
    return "Give an unstripped copy with --symbol-path, or build with -g and record again. Until "
           "then such code shows as module+0xstart.";
}

/* Hundreds of small programs with one problem must not hide it. Problems are interned text. */
static void join_small_modules(const Profile *profile, uint64_t *unnamed, uint64_t frames,
                               unsigned *others)
{
    g_autoptr(GHashTable) first_with = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 1; i < profile->code.modules->len; i++) {
        const char *problem = profile_module(profile, i)->names_problem;
        if (unnamed[i] == 0 || share_of(unnamed[i], frames) >= NOTABLE_STACK_SHARE)
            continue;
        uint32_t first = GPOINTER_TO_UINT(g_hash_table_lookup(first_with, problem));
        if (!first) {
            g_hash_table_insert(first_with, (void *)problem, GUINT_TO_POINTER(i));
            continue;
        }
        unnamed[first] += unnamed[i];
        unnamed[i] = 0;
        others[first]++;
    }
}

/* Uses `unnamed` up. */
static void describe_worst_modules(const Profile *profile, uint64_t *unnamed, uint64_t frames,
                                   GString *list, GString *remedies)
{
    g_autofree unsigned *others = g_new0(unsigned, profile->code.modules->len);
    join_small_modules(profile, unnamed, frames, others);
    for (int listed = 0; listed < MODULES_LISTED; listed++) {
        uint32_t index = index_of_largest(unnamed, profile->code.modules->len);
        double share = share_of(unnamed[index], frames);
        if (listed > 0 && share < NOTABLE_STACK_SHARE)
            return;
        const struct profile_module *module = profile_module(profile, index);
        g_string_append_printf(list, "%s%s in %s", listed ? "; " : "", readable_share(share).text,
                               module->name);
        if (others[index])
            g_string_append_printf(list, " and %u more", others[index]);
        g_string_append_printf(list, " (%s)",
                               *module->names_problem              ? module->names_problem
                               : module->kind == FRAME_INTERPRETED ? "they could not be read"
                                                                   : "no symbol covers that code");
        const char *remedy = remedy_for(profile, index);
        if (!strstr(remedies->str, remedy))
            g_string_append_printf(remedies, "%s%s", listed ? " " : "", remedy);
        unnamed[index] = 0;
    }
}

static void assess_symbols(const Profile *profile, Assessment *assessment, bool spoils_answer)
{
    double self_share = share_of_kind(profile, true, FUNCTION_UNNAMED);
    g_autofree uint32_t *passes = g_new0(uint32_t, profile->code.stacks->len);
    for (guint i = 0; i < profile->sampling.samples->len; i++)
        passes[profile_sample(profile, i)->stack] += (uint32_t)weight_of(profile, i, true);
    for (guint node = profile->code.stacks->len; node-- > 1;)
        passes[profile_stack(profile, node)->caller] += passes[node];

    g_autofree uint64_t *unnamed = g_new0(uint64_t, profile->code.modules->len);
    uint64_t by_kind[FUNCTION_MARKER + 1] = {0};
    for (guint node = 1; node < profile->code.stacks->len; node++) {
        const struct function *function = function_of(profile, node);
        by_kind[function->kind] += passes[node];
        unnamed[function->module] += function->kind == FUNCTION_UNNAMED ? passes[node] : 0;
    }
    uint64_t frames = by_kind[FUNCTION_NAMED] + by_kind[FUNCTION_UNNAMED];
    assessment->named_frames = frames ? share_of(by_kind[FUNCTION_NAMED], frames) : NO_SHARE;

    /* Under deep named stacks, unnamed code can have most samples and yet few frames. */
    double share = share_of(by_kind[FUNCTION_UNNAMED], frames);
    if (share < NOTABLE_STACK_SHARE && self_share < TOLERATED_SHARE && !spoils_answer)
        return;
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GString) remedies = g_string_new(NULL);
    describe_worst_modules(profile, unnamed, frames, list, remedies);
    assessment_add(assessment, "symbols-missing", share, remedies->str,
                   "%s of frames have no name: %s. %s of the samples were taken in such code.",
                   readable_share(share).text, list->str, readable_share(self_share).text)
        ->severity = spoils_answer ? VERDICT_DEGRADED : VERDICT_GOOD;
}

static void assess_scripts(const Profile *profile, Assessment *assessment)
{
    g_autofree uint8_t *runtimes = runtimes_of_unnamed_script(profile);
    uint64_t times[UINT8_MAX + 1] = {0};
    for (guint i = 0; runtimes && i < profile->sampling.samples->len; i++)
        times[runtimes[profile_sample(profile, i)->stack]] += weight_of(profile, i, false);
    times[0] = 0;
    uint64_t all = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        all += times[i];
    uint32_t number = index_of_largest(times, G_N_ELEMENTS(times));
    const struct runtime *worst = runtime_numbered((uint8_t)number);
    uint64_t most = times[number];
    const struct source *main = profile_source(profile, profile->sampling.main_source);
    double share = share_of(all, main->in_seconds ? profile->account.total : (uint64_t)main->total);
    if (!worst || share < TOLERATED_SHARE)
        return;
    const char *refusal = runtime_refusal(profile, worst);
    bool was_read = runtime_was_read(profile, worst);
    g_autofree char *cause = refusal ? g_strdup_printf(" They were not read: %s.", refusal) : NULL;
    g_autofree char *remedy = g_strconcat(
        worst->script_module && !refusal && !was_read ? "Record again without --no-runtimes. " : "",
        was_read && !refusal ? remedy_for_unread(profile) : worst->for_names, NULL);
    assessment_add(assessment, "script-unnamed", share, remedy,
                   "%s of the CPU time went to %s%s code whose functions have no name here.%s The "
                   "report shows addresses or the runtime's own functions in their place.",
                   readable_share(share).text, worst->language, most < all ? " and other such" : "",
                   cause ? cause : "")
        ->severity = share > MOST_UNNAMED_SCRIPT_TIME ? VERDICT_DEGRADED : VERDICT_GOOD;
}

/* Without that option, the JIT notes where code comes from only at calls and safepoints. */
static void assess_java(const Profile *profile, Assessment *assessment)
{
    uint64_t time = 0;
    for (guint i = 0; i < profile->sampling.samples->len; i++) {
        const struct sample *sample = profile_sample(profile, i);
        const struct profile_module *module =
            profile_module(profile, function_of(profile, sample->stack)->module);
        if (module->kind != FRAME_INTERPRETED || !g_str_equal(module->name, "[java]"))
            continue;
        const char *command_line = profile_process_of(profile, sample->thread)->command_line;
        if (!command_line || !strstr(command_line, "+DebugNonSafepoints"))
            time += weight_of(profile, i, false);
    }
    double share = share_of(time, profile->account.total);
    if (share >= TOLERATED_SHARE)
        assessment_add(
            assessment, "java-approximate", share,
            "Run java with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.",
            "%s of the CPU time is in Java code. Where that was compiled, the innermost line is "
            "approximate, and the time of a small inlined method can go to its caller.",
            readable_share(share).text);
}

static void assess_split_dwarf(const Profile *profile, Assessment *assessment)
{
    for (uint32_t i = 1; i < profile->code.modules->len; i++) {
        const struct profile_module *module = profile_module(profile, i);
        if (g_str_equal(module->names_problem, NO_SPLIT_DWARF)) {
            assessment_add(assessment, "inlines-missing", NO_SHARE,
                           "Put its package beside it, as NAME.dwp, or keep the .dwo files where "
                           "they were built.",
                           "%s was built with -gsplit-dwarf, but %s. Their time goes to the "
                           "functions around them.",
                           module->name, NO_SPLIT_DWARF);
            return;
        }
    }
}

void findings_of_names(const Profile *profile, Assessment *assessment)
{
    bool is_time = profile->sampling.main_source == TIMER_SOURCE;
    double sampled = is_time ? share_of(profile->account.sampled, profile->account.total) : 1;
    double named = sampled * share_of_kind(profile, false, FUNCTION_NAMED);
    assessment->named_time = is_time && sampled > 0 ? named : NO_SHARE;

    /* Where most time has no samples at all, other findings tell the cause. */
    assess_symbols(profile, assessment,
                   1 - named > MOST_UNNAMED_TIME && 1 - sampled <= MOST_UNNAMED_TIME);
    assess_scripts(profile, assessment);
    assess_java(profile, assessment);
    assess_split_dwarf(profile, assessment);
}
