#include "profiler/wpt/wpr_profile.h"

#include <math.h>
#include <unistd.h>

#include "pmu/events/resolve.h"
#include "profiler/wpt/wpr_definitions.h"

#define remark(profile, ...) g_ptr_array_add((profile)->remarks, g_strdup_printf(__VA_ARGS__))

enum {
    DEFAULT_INTERVAL = 65536,
    TICKS_A_SECOND = 10000000,
};

static void remark_on_rest(WprProfile *profile, const GPtrArray *list, const char *what,
                           const char *const *understood)
{
    g_autoptr(GString) rest = g_string_new(NULL);
    for (guint i = 0; i < list->len; i++) {
        const char *value = xml_attribute(list->pdata[i], "Value");
        g_autofree char *lower = g_ascii_strdown(value, -1);
        if (!g_strv_contains(understood, lower))
            g_string_append_printf(rest, "%s%s", rest->len ? ", " : "", value);
    }
    if (rest->len)
        remark(profile, "these %s have no meaning on Linux: %s.", what, rest->str);
}

static void map_keywords(WprProfile *profile, const WprDefinition *definition)
{
    static const char *const keywords[] = {
        "processthread", "loader",         "cpuconfig",   "sampledprofile", "pmcprofile",
        "cswitch",       "compactcswitch", "readythread", "hardfaults",     NULL};
    static const char *const stacks[] = {
        "sampledprofile", "pmcinterrupt",  "cswitch", "readythread",
        "hardfault",      "pagefaulthard", NULL};
    profile->waits = wpr_list_find(definition->keywords, "CSwitch") ||
                     wpr_list_find(definition->keywords, "CompactCSwitch") ||
                     wpr_list_find(definition->keywords, "ReadyThread");
    profile->faults = wpr_list_find(definition->keywords, "HardFaults");
    bool wants_timer = wpr_list_find(definition->keywords, "SampledProfile");
    bool wants_other_stacks = wpr_list_find(definition->stacks, "PmcInterrupt") ||
                              wpr_list_find(definition->stacks, "CSwitch");
    profile->no_stacks = !wpr_list_find(definition->stacks, "SampledProfile") &&
                         (wants_timer || !wants_other_stacks);
    if (!wants_timer)
        remark(profile, "the timer is sampled though the profile does not ask for it, as the check "
                        "on all else.");
    remark_on_rest(profile, definition->keywords, "keywords", keywords);
    remark_on_rest(profile, definition->stacks, "stacks", stacks);
    if (definition->has_custom_keywords)
        remark(profile, "custom keywords have no meaning on Linux.");
    if (definition->has_event_collectors)
        remark(profile, "event collectors and their providers have no meaning on Linux.");
    for (guint i = 0; i < definition->unknown_bases->len; i++)
        remark(profile, "the Base '%s' is not in the file, so nothing is inherited from it.",
               (const char *)definition->unknown_bases->pdata[i]);
}

/* Sets `event` to our name for a counter, or leaves it NULL after a remark. */
static bool name_counter(WprProfile *profile, const WprDefinition *definition,
                         const struct pmu_machine *machine, const char *name, char **event,
                         GError **error)
{
    bool is_of_other_cpu = false;
    for (guint i = 0; i < definition->sources->len; i++) {
        const xmlNode *source = definition->sources->pdata[i];
        double code = 0;
        double mask = 0;
        if (g_ascii_strcasecmp(xml_attribute(source, "Name"), name) != 0)
            continue;
        if (!xml_number(source, "Event", &code, error) || !xml_number(source, "Unit", &mask, error))
            return false;
        is_of_other_cpu =
            !strcasestr(machine->cpu.vendor, xml_attribute(source->parent, "Architecture"));
        if (!is_of_other_cpu) {
            *event = g_strdup_printf("r%" G_GINT64_MODIFIER "x", ((uint64_t)code & 0xF00) << 24 |
                                                                     (uint64_t)mask << 8 |
                                                                     ((uint64_t)code & 0xFF));
            remark(profile, "%s is the raw event %s.", name, *event);
            return true;
        }
    }
    g_autoptr(GArray) events = pmu_events_new();
    enum pmu_role role = pmu_role_named(name);
    if (role)
        *event = g_strdup(pmu_role_name(role));
    else if (!is_of_other_cpu && !strpbrk(name, ",{}") && pmu_resolve(machine, name, events, NULL))
        *event = g_strdup(name);
    else
        remark(profile, "the counter %s is left out: %s.", name,
               is_of_other_cpu ? "the profile defines it for another maker's CPUs"
                               : "this CPU has no event of that name");
    return true;
}

static bool map_sampled_counters(WprProfile *profile, const WprDefinition *definition,
                                 const struct pmu_machine *machine, GString *events, GError **error)
{
    for (guint i = 0; i < definition->sampled_counters->len; i++) {
        const xmlNode *node = definition->sampled_counters->pdata[i];
        const char *name = xml_attribute(node, "Value");
        bool is_timer = pmu_role_named(name) == PMU_ROLE_CLOCK;
        double interval = is_timer ? 0 : DEFAULT_INTERVAL;
        g_autofree char *event = NULL;
        if (!xml_number(node, "Interval", &interval, error))
            return false;
        if (is_timer)
            profile->rate = interval > 0 ? (uint64_t)MAX(round(TICKS_A_SECOND / interval), 1) : 0;
        else if (!wpr_list_find(definition->keywords, "PmcProfile"))
            remark(profile,
                   "the counter %s is left out, as on Windows: the profile lacks the PmcProfile "
                   "keyword.",
                   name);
        else if (!name_counter(profile, definition, machine, name, &event, error))
            return false;
        if (event)
            g_string_append_printf(events, ",%s:period=%.0f:%s", event, interval,
                                   wpr_list_find(definition->stacks, "PmcInterrupt") ? "stack"
                                                                                     : "nostack");
    }
    return true;
}

/* Cycles and instructions are among the defaults, which do not fail where there is no PMU. */
static bool map_read_counters(WprProfile *profile, const WprDefinition *definition,
                              const struct pmu_machine *machine, GString *events, GError **error)
{
    g_autoptr(GString) read = g_string_new(NULL);
    bool defaults_do = events->len == 0;
    for (guint i = 0; i < definition->read_counters->len; i++) {
        g_autofree char *event = NULL;
        if (!name_counter(profile, definition, machine,
                          xml_attribute(definition->read_counters->pdata[i], "Value"), &event,
                          error))
            return false;
        g_autofree char *sampled = g_strconcat(",", event, ":", NULL);
        if (event && !strstr(events->str, sampled)) {
            g_string_append_printf(read, ",%s:nostack", event);
            defaults_do &= pmu_role_always_counts(pmu_role_named(event));
        }
    }
    if (read->len)
        remark(profile, "counters are sampled and totalled here, and not read at each switch.");
    g_string_append(events, defaults_do ? "" : read->str);
    return true;
}

static bool map_memory_mode(WprProfile *profile, const WprDefinition *definition, GError **error)
{
    double kilobytes = 1024;
    double count = 64;
    double most_megabytes = HUGE_VAL;
    if (g_ascii_strcasecmp(xml_attribute(definition->profile, "LoggingMode"), "Memory") != 0)
        return true;
    if (!xml_number(definition->buffer_size, "Value", &kilobytes, error) ||
        !xml_number(definition->buffers, "Value", &count, error) ||
        !xml_number(definition->buffers, "MaximumBufferSpace", &most_megabytes, error))
        return false;
    double memory = (double)sysconf(_SC_PHYS_PAGES) * getpagesize();
    double bytes = xml_flag(definition->buffers, "PercentageOfTotalMemory")
                       ? memory * count / 100
                       : count * kilobytes * 1024;
    profile->ring_bytes = (uint64_t)CLAMP(MIN(bytes, most_megabytes * (1 << 20)), 1 << 20, memory);
    return true;
}

bool wpr_profile_read(WprProfile *profile, const char *argument, const struct pmu_machine *machine,
                      GError **error)
{
    const char *mark = g_file_test(argument, G_FILE_TEST_EXISTS) ? NULL : strrchr(argument, '!');
    g_autofree char *path =
        g_strndup(argument, mark ? (size_t)(mark - argument) : strlen(argument));
    *profile = (WprProfile){.remarks = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(xmlDoc) document = xml_read(path, "WindowsPerformanceRecorder", error);
    g_auto(WprDefinition) definition = {0};
    if (!document ||
        !wpr_definition_find(&definition, document, mark && mark[1] ? mark + 1 : NULL, error))
        return false;

    remark(profile, "using the profile %s.", xml_attribute(definition.profile, "Id"));
    map_keywords(profile, &definition);
    g_autoptr(GString) events = g_string_new(NULL);
    if (!map_sampled_counters(profile, &definition, machine, events, error) ||
        !map_read_counters(profile, &definition, machine, events, error) ||
        !map_memory_mode(profile, &definition, error))
        return false;
    profile->events = events->len ? g_strdup(events->str + 1) : NULL;
    return true;
}

void wpr_profile_clear(WprProfile *profile)
{
    g_free(profile->events);
    g_clear_pointer(&profile->remarks, g_ptr_array_unref);
}
