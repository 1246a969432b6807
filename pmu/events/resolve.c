#include "pmu/events/resolve.h"

#include "pmu/backend.h"
#include "pmu/events/generation.h"
#include "pmu/events/libpfm.h"
#include "pmu/events/portable.h"
#include "pmu/events/suggest.h"
#include "pmu/events/sysfs_event.h"

#define fail(error, ...) (g_set_error(error, PMU_ERROR, PMU_ERROR_SYNTAX, __VA_ARGS__), false)

GArray *pmu_events_new(void)
{
    return g_array_new(false, false, sizeof(struct pmu_event));
}

static bool apply_letters(struct pmu_event *event, const char *word)
{
    if (!*word || word[strspn(word, "ukp")])
        return false;
    for (; *word; word++) {
        event->user |= *word == 'u';
        event->kernel |= *word == 'k';
        event->precise = (uint8_t)MIN(event->precise + (*word == 'p'), 4);
    }
    return true;
}

/* False if it is none of ours, and so part of the name. */
static bool apply_modifier(struct pmu_event *event, const char *typed)
{
    g_autofree char *word = g_ascii_strdown(typed, -1);
    if (g_str_has_prefix(word, "period=") || g_str_has_prefix(word, "sa=")) {
        if (!g_ascii_string_to_unsigned(strchr(word, '=') + 1, 10, 1, G_MAXUINT64, &event->period,
                                        NULL))
            event->period = UINT64_MAX;
    } else if (g_str_equal(word, "stack") || g_str_equal(word, "nostack")) {
        event->stacks = word[0] == 's' ? PMU_YES : PMU_NO;
    } else if (g_str_equal(word, "u=1") || g_str_equal(word, "k=1")) { /* libpfm4's spelling */
        word[1] = '\0';
        return apply_letters(event, word);
    } else if (g_str_equal(word, "u=0") || g_str_equal(word, "k=0")) {
        return apply_letters(event, word[0] == 'u' ? "k" : "u");
    } else {
        return apply_letters(event, word);
    }
    return true;
}

/* Applies the modifiers in `text` and returns the rest. */
static char *take_modifiers(struct pmu_event *event, const char *text)
{
    const char *terms_end = strrchr(text, '/');
    size_t fixed = terms_end ? (size_t)(terms_end - text) + 1 : strcspn(text, ":");
    GString *name = g_string_new_len(text, (gssize)fixed);

    g_auto(GStrv) words = g_strsplit(text + fixed + (text[fixed] == ':'), ":", -1);
    for (char **word = words; *word; word++)
        if (!apply_modifier(event, *word))
            g_string_append_printf(name, ":%s", *word);

    /* libpfm4 takes a dot for a colon. */
    char *dot = strrchr(name->str, '.');
    if (!terms_end && dot && apply_modifier(event, dot + 1))
        *dot = '\0';
    return g_string_free(name, false);
}

/* The same name can have another code on another type of core, and must then say which it means. */
static bool encode_from_sysfs(const struct pmu_machine *machine, const char *name,
                              struct pmu_event *event, const char **problem)
{
    unsigned offering = 0;
    struct pmu_event found = *event;
    for (unsigned core = 0; core < machine->core_count; core++) {
        struct pmu_event here = *event;
        if (!sysfs_event_exists(machine, machine->cores[core].name, name) ||
            !sysfs_event_encode(machine, machine->cores[core].name, name, &here, NULL))
            continue;
        if (offering++ && here.encoding.config != found.encoding.config) {
            *problem = "its code differs between the types of core; write PMU/NAME/ for each";
            return false;
        }
        found = here;
    }
    found.one_core_type &= offering < machine->core_count;
    *event = found;
    return offering > 0;
}

static bool encode_terms(const struct pmu_machine *machine, const char *name,
                         struct pmu_event *event, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);
    if (g_strv_length(parts) != 3 || !*parts[1] || *parts[2])
        return fail(error, "'%s' is not of the form PMU/TERMS/ with known modifiers", name);
    return sysfs_event_encode(machine, parts[0], parts[1], event, error);
}

/* libpfm4 gives made-up codes to the fixed counters of some CPUs. The kernel wants the real ones.
 */
static void mend_fixed_counter_code(const struct pmu_cpu *cpu, struct pmu_encoding *encoding)
{
    if (pmu_vendor_of(cpu) == PMU_VENDOR_INTEL && encoding->type == PERF_TYPE_RAW &&
        encoding->config == 0x200)
        encoding->config = 0x3c;
}

/* A vendor's name belongs to one type of core. On another, its code means something else. */
static void keep_to_its_core_type(const struct pmu_machine *machine, struct pmu_event *event)
{
    struct pmu_encoding *encoding = &event->encoding;
    if (!pmu_machine_is_hybrid(machine) || pmu_encoding_is_generic(encoding) ||
        !pmu_machine_is_core_event(machine, encoding))
        return;
    event->core_type = pmu_machine_core_with_type(machine, encoding->type);
    bool names_a_type = machine->cores[event->core_type].type == encoding->type;
    encoding->type = PERF_TYPE_RAW;
    event->one_core_type = names_a_type && !pmu_natural_role(&machine->cpu, encoding);
}

static bool encode(const struct pmu_machine *machine, const char *name, struct pmu_event *event,
                   GError **error)
{
    const struct pmu_portable *portable = pmu_portable_find(name);
    const char *problem = NULL;

    if (portable) {
        event->encoding = (struct pmu_encoding){portable->type, portable->config};
    } else if (g_ascii_tolower(name[0]) == 'r' &&
               g_ascii_string_to_unsigned(name + (g_str_has_prefix(name + 1, "0x") ? 3 : 1), 16, 0,
                                          G_MAXUINT64, &event->encoding.config, NULL)) {
        event->encoding.type = PERF_TYPE_RAW;
    } else if (strchr(name, '/')) {
        return encode_terms(machine, name, event, error);
    } else if (libpfm_encode(machine->libpfm_pmu, name, &event->encoding, &problem)) {
        mend_fixed_counter_code(&machine->cpu, &event->encoding);
        keep_to_its_core_type(machine, event);
    } else {
        event->encoding = (struct pmu_encoding){0};
        if (!encode_from_sysfs(machine, name, event, &problem)) {
            g_autofree char *nearest = pmu_suggest(machine, name);
            return fail(error, "there is no event '%s'%s%s.\n%s", name, problem ? ": " : "",
                        problem ? problem : " on this CPU", nearest);
        }
    }
    return true;
}

static bool resolve_event(const struct pmu_machine *machine, const char *text,
                          struct pmu_event *event, GError **error)
{
    size_t role_length = strcspn(text, "=:/");
    g_autofree char *role = text[role_length] == '=' ? g_strndup(text, role_length) : NULL;
    g_autofree char *name = take_modifiers(event, role ? text + role_length + 1 : text);

    if (role && !pmu_role_named(role))
        return fail(error,
                    "'%s' is no role; those are cycles, ref-cycles, instructions, "
                    "cache-references, cache-misses, branches and branch-misses",
                    role);
    if (!*name)
        return fail(error, "an event's name is missing");
    if (!encode(machine, name, event, error))
        return false;
    if (event->precise > 3)
        return fail(error, "%s: the most precise is :ppp", name);
    if (event->period > PMU_MAX_PERIOD)
        return fail(error, "%s: a period is a whole number from 1 to %d", name, PMU_MAX_PERIOD);

    event->role = role ? pmu_role_named(role) : pmu_natural_role(&machine->cpu, &event->encoding);
    if (event->role == PMU_ROLE_CLOCK && event->user != event->kernel && !event->group)
        return fail(error, "%s always counts both user and kernel time; leave out :u and :k", name);
    const char *scope = event->user ? ":u" : ":k";
    if (!*event->name)
        g_snprintf(event->name, sizeof(event->name), "%s%s", role ? role : name,
                   event->user != event->kernel ? scope : "");
    return true;
}

/* Up to the next comma that is not inside braces or a PMU's terms. -1 if one is left open. */
static gssize item_length(const char *text)
{
    bool in_terms = false;
    int depth = 0;
    gssize length = 0;
    for (; text[length] && (text[length] != ',' || in_terms || depth > 0); length++) {
        in_terms ^= text[length] == '/';
        depth += (text[length] == '{') - (text[length] == '}');
    }
    return in_terms || depth != 0 ? -1 : length;
}

static bool resolve_list(const struct pmu_machine *machine, const char *list,
                         const struct pmu_event *shared, GArray *events, GError **error);

static bool resolve_item(const struct pmu_machine *machine, char *item, struct pmu_event event,
                         GArray *events, GError **error)
{
    if (events->len == PMU_MAX_EVENTS)
        return fail(error, "more than %d events", PMU_MAX_EVENTS);
    if (item[0] != '{') {
        if (!resolve_event(machine, item, &event, error))
            return false;
        g_array_append_val(events, event);
        return true;
    }

    char *end = strrchr(item, '}');
    g_autofree char *rest = take_modifiers(&event, end + 1);
    if (event.group || *rest)
        return fail(error, "'%s' is not of the form {EVENT,...} with known modifiers", item);
    *end = '\0';
    event.group = events->len + 1;
    return resolve_list(machine, item + 1, &event, events, error);
}

static bool resolve_list(const struct pmu_machine *machine, const char *list,
                         const struct pmu_event *shared, GArray *events, GError **error)
{
    for (;; list++) {
        gssize length = item_length(list);
        if (length < 0)
            return fail(error, "a brace or a slash is not closed in '%s'", list);
        g_autofree char *item = g_strndup(list, (size_t)length);
        if (!resolve_item(machine, g_strstrip(item), *shared, events, error))
            return false;
        list += length;
        if (!*list)
            return true;
    }
}

bool pmu_resolve(const struct pmu_machine *machine, const char *list, GArray *events,
                 GError **error)
{
    return resolve_list(machine, list, &(struct pmu_event){.optional = false}, events, error);
}

void pmu_resolve_defaults(const struct pmu_machine *machine, const char *list, GArray *events)
{
    g_autoptr(GError) error = NULL;
    resolve_list(machine, list, &(struct pmu_event){.optional = true}, events, &error);
    g_assert_no_error(error);
}
