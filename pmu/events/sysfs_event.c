#include "pmu/events/sysfs_event.h"

#include "pmu/backend.h"
#include "pmu/events/portable.h"
#include "pmu/settings.h"

/* Names come from the user, so they are matched against the listing, never joined to a path. */
static char *entry_in(const char *directory, const char *name)
{
    g_autoptr(GDir) listing = directory ? g_dir_open(directory, 0, NULL) : NULL;
    for (const char *entry; listing && (entry = g_dir_read_name(listing));)
        if (g_ascii_strcasecmp(entry, name) == 0)
            return g_build_filename(directory, entry, NULL);
    return NULL;
}

static char *read_entry(const char *pmu_directory, const char *kind, const char *name)
{
    g_autofree char *directory = entry_in(pmu_directory, kind);
    g_autofree char *path = entry_in(directory, name);
    return path ? pmu_setting_text(path) : NULL;
}

static uint64_t *config_word(struct pmu_encoding *encoding, const char *name)
{
    if (g_ascii_strcasecmp(name, "config1") == 0)
        return &encoding->config1;
    if (g_ascii_strcasecmp(name, "config2") == 0)
        return &encoding->config2;
    return g_ascii_strcasecmp(name, "config") == 0 ? &encoding->config : NULL;
}

/* A format such as "config:0-7,32-35" lists the bits that take the value, lowest first. */
static bool scatter(struct pmu_encoding *encoding, const char *format, uint64_t value)
{
    g_auto(GStrv) parts = g_strsplit(format, ":", 2);
    uint64_t *word = parts[0] && parts[1] ? config_word(encoding, parts[0]) : NULL;
    g_autoptr(GArray) bits = pmu_cpu_list_parse(word ? parts[1] : "");

    for (guint i = 0; word && i < bits->len; i++, value >>= 1) {
        int bit = g_array_index(bits, int, i) & 63;
        *word = (*word & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
    }
    return value == 0;
}

static bool parse_value(const char *text, uint64_t *value)
{
    bool is_hex = g_ascii_strncasecmp(text, "0x", 2) == 0;
    return g_ascii_string_to_unsigned(text + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0, G_MAXUINT64,
                                      value, NULL);
}

static bool apply_terms(const char *directory, const char *terms, bool may_name_events,
                        struct pmu_event *event, GError **error);

static bool apply_term(const char *directory, const char *key, const char *text,
                       bool may_name_events, struct pmu_event *event, GError **error)
{
    g_autofree char *format = read_entry(directory, "format", key);
    g_autofree char *named = may_name_events && !text ? read_entry(directory, "events", key) : NULL;
    uint64_t *word = config_word(&event->encoding, key);
    const struct pmu_portable *portable = may_name_events && !text ? pmu_portable_find(key) : NULL;
    uint64_t value = 1;
    const char *problem = NULL;

    if (named)
        return apply_terms(directory, named, false, event, error);
    if (portable && !format && !pmu_type_is_software(portable->type) &&
        event->encoding.type == PERF_TYPE_RAW) {
        event->encoding = (struct pmu_encoding){portable->type, portable->config};
        return true;
    }
    if (text && g_str_equal(key, "name"))
        g_strlcpy(event->name, text, sizeof(event->name));
    else if (text && !parse_value(text, &value))
        problem = "needs a number";
    else if (g_str_equal(key, "period"))
        event->period = value;
    else if (word)
        *word = value;
    else if (!format)
        problem = "is neither a field nor an event of that PMU";
    else if (!scatter(&event->encoding, format, value))
        problem = "has too few bits for that value";

    if (problem)
        g_set_error(error, PMU_ERROR, PMU_ERROR_SYNTAX, "'%s' %s; see %s/format", key, problem,
                    directory);
    return !problem;
}

static bool apply_terms(const char *directory, const char *terms, bool may_name_events,
                        struct pmu_event *event, GError **error)
{
    g_auto(GStrv) list = g_strsplit(terms, ",", -1);
    for (char **term = list; *term; term++) {
        g_auto(GStrv) pair = g_strsplit(g_strstrip(*term), "=", 2);
        if (pair[0] &&
            !apply_term(directory, g_strstrip(pair[0]), pair[1] ? g_strstrip(pair[1]) : NULL,
                        may_name_events, event, error))
            return false;
    }
    return true;
}

bool sysfs_event_encode(const struct pmu_machine *machine, const char *pmu, const char *terms,
                        struct pmu_event *event, GError **error)
{
    /* "cpu" also stands for the core PMUs that have other names. */
    bool any_core = g_ascii_strcasecmp(pmu, "cpu") == 0 && machine->core_count > 0;
    g_autofree char *directory = entry_in(machine->sysfs, any_core ? machine->cores[0].name : pmu);
    g_autofree char *type_path = entry_in(directory, "type");
    if (!type_path) {
        g_set_error(error, PMU_ERROR, PMU_ERROR_UNSUPPORTED,
                    "this machine has no PMU called '%s'; `truecycle doctor` lists its PMUs", pmu);
        return false;
    }

    event->encoding.type = (uint32_t)pmu_setting_number(type_path, PERF_TYPE_RAW);
    if (pmu_machine_is_core_event(machine, &event->encoding)) {
        event->one_core_type = !any_core && pmu_machine_is_hybrid(machine);
        event->core_type = pmu_machine_core_with_type(machine, event->encoding.type);
        event->encoding.type = PERF_TYPE_RAW;
    }
    return apply_terms(directory, terms, true, event, error);
}

bool sysfs_event_exists(const struct pmu_machine *machine, const char *pmu, const char *name)
{
    g_autofree char *directory = entry_in(machine->sysfs, pmu);
    g_autofree char *terms = read_entry(directory, "events", name);
    return terms && strchr(terms, '=');
}

bool sysfs_event_of_role(const struct pmu_machine *machine, unsigned core, enum pmu_role role,
                         uint64_t *config)
{
    /* x86's name, and then Arm's. */
    static const char *const names[PMU_ROLE_COUNT][2] = {
        [PMU_ROLE_CYCLES] = {"cpu-cycles", "cpu_cycles"},
        [PMU_ROLE_REF_CYCLES] = {"ref-cycles"},
        [PMU_ROLE_INSTRUCTIONS] = {"instructions", "inst_retired"},
        [PMU_ROLE_CACHE_REFERENCES] = {"cache-references", "l1d_cache"},
        [PMU_ROLE_CACHE_MISSES] = {"cache-misses", "l1d_cache_refill"},
        [PMU_ROLE_BRANCHES] = {"branch-instructions", "br_retired"},
        [PMU_ROLE_BRANCH_MISSES] = {"branch-misses", "br_mis_pred"},
        [PMU_ROLE_BUS_CYCLES] = {"bus-cycles", "bus_cycles"},
    };
    const char *pmu = machine->cores[core].name;
    for (size_t i = 0; i < G_N_ELEMENTS(*names) && names[role][i]; i++) {
        struct pmu_event event = {0};
        if (sysfs_event_exists(machine, pmu, names[role][i]) &&
            sysfs_event_encode(machine, pmu, names[role][i], &event, NULL)) {
            *config = event.encoding.config;
            return true;
        }
    }
    return false;
}

double sysfs_event_scale(const struct pmu_machine *machine, const char *pmu, const char *name)
{
    g_autofree char *directory = entry_in(machine->sysfs, pmu);
    g_autofree char *file = g_strconcat(name, ".scale", NULL);
    g_autofree char *text = read_entry(directory, "events", file);
    return text ? g_ascii_strtod(text, NULL) : 1;
}

void sysfs_event_list_names(const struct pmu_machine *machine, GPtrArray *names)
{
    for (unsigned core = 0; machine->sysfs && core < machine->core_count; core++) {
        g_autofree char *path =
            g_build_filename(machine->sysfs, machine->cores[core].name, "events", NULL);
        g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
        for (const char *name; listing && (name = g_dir_read_name(listing));)
            if (!strchr(name, '.')) /* those give an event's unit and scale */
                g_ptr_array_add(names, g_strdup(name));
    }
}
