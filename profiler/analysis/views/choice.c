#include "profiler/analysis/views/choice.h"

#include "base/readable.h"
#include "profiler/analysis/model/counter_totals.h"
#include "profiler/analysis/tables/tables.h"

enum {
    NAMES_LISTED = 8
};

static void add_distinct(GPtrArray *names, const char *name)
{
    if (names->len <= NAMES_LISTED &&
        !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, (void *)name);
}

static char *list_names(const GPtrArray *names)
{
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++)
        g_string_append_printf(list, "\n  %s",
                               i < NAMES_LISTED ? (const char *)names->pdata[i] : "...");
    return g_string_free(list, false);
}

static bool lookup_process(const Profile *profile, const char *wanted, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 1; i < profile->tasks.processes->len; i++) {
        if (g_str_equal(profile_process(profile, i)->name, wanted))
            return true;
        add_distinct(names, profile_process(profile, i)->name);
    }
    /* A process has other names before an exec. */
    for (guint i = 0; i < profile->sampling.samples->len; i++)
        if (g_str_equal(profile_sample(profile, i)->process_name, wanted))
            return true;

    g_autofree char *list = list_names(names);
    g_set_error(error, ANALYSIS_ERROR, 0, "no process is called '%s'. The trace has:%s", wanted,
                list);
    return false;
}

static bool lookup_tasks(const Profile *profile, const struct selection *selection, GError **error)
{
    bool has_pid = selection->pid < 0;
    bool has_tid = selection->tid < 0;
    for (guint i = 1; i < profile->tasks.processes->len; i++)
        has_pid |= profile_process(profile, i)->pid == (uint32_t)selection->pid;
    for (guint i = 1; i < profile->tasks.threads->len; i++)
        has_tid |= profile_thread(profile, i)->tid == (uint32_t)selection->tid;

    if (!has_pid || !has_tid) {
        g_set_error(error, ANALYSIS_ERROR, 0,
                    "the trace has no %s %d; `report --view %s` lists them",
                    has_pid ? "thread" : "process", has_pid ? selection->tid : selection->pid,
                    has_pid ? "threads" : "processes");
        return false;
    }
    return !selection->process || lookup_process(profile, selection->process, error);
}

const char *choice_function(const Profile *profile, const char *wanted, GError **error)
{
    g_autoptr(GPtrArray) partial = g_ptr_array_new();
    for (guint i = 0; i < profile->code.functions->len; i++) {
        const char *name = profile_function(profile, i)->name;
        if (g_str_equal(name, wanted))
            return name;
        if (i > 0 && strstr(name, wanted))
            add_distinct(partial, name);
    }
    if (partial->len == 1)
        return partial->pdata[0];

    g_autofree char *list = list_names(partial);
    if (partial->len == 0)
        g_set_error(error, ANALYSIS_ERROR, 0, "no sampled function has '%s' in its name", wanted);
    else
        g_set_error(error, ANALYSIS_ERROR, 0, "'%s' fits several functions:%s", wanted, list);
    return NULL;
}

bool choice_source_of_kind(const Profile *profile, enum source_kind kind, uint32_t *source,
                           GError **error)
{
    *source = profile_source_of_kind(profile, kind);
    const char *what = kind == SOURCE_FAULTS ? "faults" : "waits";
    if (!*source && profile->origin.recorder)
        g_set_error(error, ANALYSIS_ERROR, 0, "the trace has no %s; %s", what,
                    kind == SOURCE_FAULTS ? "`truecycle record --faults` gives them"
                                          : "give `perf record` --switch-events");
    else if (!*source && profile->tells.system == SYSTEM_LINUX)
        g_set_error(error, ANALYSIS_ERROR, 0, "the trace has no %s; record with --%s", what, what);
    else if (!*source)
        g_set_error(error, ANALYSIS_ERROR, 0,
                    "the trace has no %s; on Windows, record with the %s keyword", what,
                    kind == SOURCE_FAULTS ? "HardFaults" : "CSwitch");
    return *source;
}

static bool has_source_called(const Profile *profile, const char *wanted)
{
    for (guint i = 0; i < profile->sampling.sources->len; i++)
        if (g_ascii_strcasecmp(profile_source(profile, i)->name, wanted) == 0)
            return true;
    return false;
}

/* The timer goes by the name of any clock that is no source of its own. */
static bool means_timer(const Profile *profile, const char *wanted)
{
    g_autofree char *unmodified = g_strndup(wanted, strcspn(wanted, ":"));
    return g_strcmp0(profile->origin.timer, wanted) == 0 ||
           (pmu_role_named(unmodified) == PMU_ROLE_CLOCK && !has_source_called(profile, wanted));
}

/* By its name, its role or any other name of that. */
static bool lookup_source(const Profile *profile, const char *wanted, uint32_t *source,
                          GError **error)
{
    *source = profile->sampling.main_source;
    if (!wanted)
        return true;
    enum pmu_role role = pmu_role_named(wanted);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (*source = 0; *source < profile->sampling.sources->len; ++*source) {
        const char *name = profile_source(profile, *source)->name;
        if (*source == TIMER_SOURCE && profile->origin.recorder &&
            !profile_source(profile, *source)->period)
            continue;
        if ((*source == TIMER_SOURCE && means_timer(profile, wanted)) ||
            g_ascii_strcasecmp(name, wanted) == 0 ||
            (role && profile->tells.system == SYSTEM_WINDOWS && pmu_role_named(name) == role))
            return true;
        add_distinct(names, name);
    }

    if (g_ascii_strcasecmp(wanted, "wait") == 0 || g_ascii_strcasecmp(wanted, "wall") == 0)
        return choice_source_of_kind(profile, SOURCE_WAIT, source, error);
    int index = role ? counter_with_role(profile, role) : -1;
    const struct counter *counter = index < 0 ? NULL : profile_counter(profile, (size_t)index);
    if (counter && counter->source) {
        *source = counter->source;
        return true;
    }
    if (g_ascii_strcasecmp(wanted, "faults") == 0)
        return choice_source_of_kind(profile, SOURCE_FAULTS, source, error);
    g_autofree char *list = list_names(names);
    bool has_reason = counter && *counter->about.problem;
    g_set_error(error, ANALYSIS_ERROR, 0, "'%s' was not sampled%s%s. The trace has:%s", wanted,
                has_reason ? ": " : "", has_reason ? counter->about.problem : "", list);
    return false;
}

/* A span gives its start or its end. Of several marks, the end is the first that comes `after`. */
static bool lookup_time(const Profile *profile, const char *text, bool is_end, uint64_t after,
                        uint64_t *time, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool found = false;
    for (guint i = 0; i < profile->marking.marks->len; i++) {
        const struct mark *mark = profile_mark(profile, i);
        add_distinct(names, mark->text);
        if (!g_str_equal(mark->text, text))
            continue;
        found = true;
        *time = is_end ? MIN(mark->end, profile->extent.end) : mark->time;
        if (!is_end || *time > after)
            return true;
    }
    if (found || readable_parse_time(text, time))
        return true;
    *time = g_str_equal(text, "end") ? profile->extent.end + 1 : 0;
    if (*time || g_str_equal(text, "start") || g_str_equal(text, "0"))
        return true;
    g_autofree char *list = list_names(names);
    g_set_error(
        error, ANALYSIS_ERROR, 0,
        "'%s' is neither a time with its unit (us, ms, s, m, h) nor a mark. The trace has %s%s",
        text, names->len ? "the marks:" : "no marks.", list);
    return false;
}

static bool lookup_range(const Profile *profile, const char *from, const char *until,
                         struct span *range, GError **error)
{
    if (!lookup_time(profile, from, false, 0, &range->from, error) ||
        !lookup_time(profile, until, true, range->from, &range->until, error))
        return false;
    if (range->from > profile->extent.end)
        g_set_error(error, ANALYSIS_ERROR, 0, "the range starts at %s, but the trace ends at %s",
                    readable_time(range->from).text, readable_time(profile->extent.end).text);
    else if (range->until <= range->from)
        g_set_error(error, ANALYSIS_ERROR, 0, "the range is empty: it starts at %s and ends at %s",
                    readable_time(range->from).text, readable_time(range->until).text);
    else
        return true;
    return false;
}

bool choice_has_times(const Profile *profile, GError **error)
{
    if (profile->tells.no_times)
        g_set_error(error, ANALYSIS_ERROR, 0, "the samples have no times; give `perf record` -T");
    return !profile->tells.no_times;
}

bool choice_resolve(const Profile *profile, const struct choice *choice,
                    struct selection *selection, GError **error)
{
    *selection = choice->tasks;
    for (guint i = 1; selection->process && i < profile->tasks.processes->len; i++)
        if (g_str_equal(selection->process, ranked_name(profile, i)))
            selection->process = profile_process(profile, i)->name;
    return lookup_tasks(profile, selection, error) &&
           lookup_source(profile, choice->source, &selection->source, error) &&
           (!choice->from ||
            (choice_has_times(profile, error) &&
             lookup_range(profile, choice->from, choice->until, &selection->range, error)));
}

char *choice_describe(const struct choice *choice)
{
    const struct selection *tasks = &choice->tasks;
    g_autoptr(GString) text = g_string_new(NULL);
    if (choice->from)
        g_string_append_printf(text, " --range %s %s", choice->from, choice->until);
    if (tasks->process)
        g_string_append_printf(text, " --process %s", tasks->process);
    if (tasks->pid >= 0)
        g_string_append_printf(text, " --pid %d", tasks->pid);
    if (tasks->tid >= 0)
        g_string_append_printf(text, " --tid %d", tasks->tid);
    if (tasks->filter)
        g_string_append_printf(text, " --filter %s", tasks->filter->text);
    return text->len ? g_utf8_make_valid(text->str + 1, -1) : NULL;
}
