#include "profiler/output/export/otlp.h"

#include <inttypes.h>
#include <math.h>

#include "config.h"
#include "profiler/analysis/views/stack_totals.h"
#include "profiler/output/export/json_pieces.h"
#include "profiler/output/export/otlp_dictionary.h"

enum {
    PROFILE_ID_DIGITS = 32
};

struct writer {
    const Profile *profile;
    const Assessment *assessment;
    const struct otlp_options *options;
    StackTotals totals;
    OtlpDictionary *dictionary;
    GRegex *container_pattern, *unit_pattern;
    GString *text;
};

struct resource {
    char *service, *container;
    GArray *rows; /* of guint, in the totals */
};

static void resource_free(void *data)
{
    struct resource *resource = data;
    g_free(resource->service);
    g_free(resource->container);
    g_array_unref(resource->rows);
    g_free(resource);
}

/* The pattern's first group, or NULL. */
static char *find_in_cgroup(const GRegex *pattern, const struct profile_process *process)
{
    g_autoptr(GMatchInfo) match = NULL;
    return process->cgroup && g_regex_match(pattern, process->cgroup, 0, &match)
               ? g_match_info_fetch(match, 1)
               : NULL;
}

/* All that a command starts is one service. On a whole machine, systemd's units tell them apart. */
static char *service_of(const struct writer *writer, const struct stack_total *total)
{
    const Profile *profile = writer->profile;
    const char *given = g_hash_table_lookup(writer->options->labels, "service.name");
    if (given)
        return g_strdup(given);
    const struct profile_process *process = profile_process_of(profile, total->thread);
    if (profile->recording.timers_on_cpus) {
        char *unit = find_in_cgroup(writer->unit_pattern, process);
        return unit ? unit
                    : g_strndup(total->process_name, MAX(strcspn(total->process_name, "/"), 1));
    }
    g_auto(GStrv) words = NULL;
    if (!profile->recording.attached &&
        g_shell_parse_argv(profile->recording.command, NULL, &words, NULL))
        return g_path_get_basename(words[0]);
    if (process == profile_process(profile, 0) && profile->tasks.processes->len > 1)
        process = profile_process(profile, 1); /* for time that is of no known thread */
    while (process->parent)
        process = profile_process(profile, process->parent);
    return g_strdup(process->name);
}

static GPtrArray *divide_among_resources(const struct writer *writer)
{
    GPtrArray *resources = g_ptr_array_new_with_free_func(resource_free);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint row = 0; row < writer->totals.totals->len; row++) {
        const struct stack_total *total =
            &g_array_index(writer->totals.totals, struct stack_total, row);
        g_autofree char *service = service_of(writer, total);
        g_autofree char *container = find_in_cgroup(
            writer->container_pattern, profile_process_of(writer->profile, total->thread));
        g_autofree char *key = g_strconcat(service, "\n", container, NULL);
        struct resource *resource = g_hash_table_lookup(known, key);
        if (!resource) {
            resource = g_new(struct resource, 1);
            *resource = (struct resource){g_steal_pointer(&service), g_steal_pointer(&container),
                                          g_array_new(false, false, sizeof(guint))};
            g_ptr_array_add(resources, resource);
            g_hash_table_insert(known, g_steal_pointer(&key), resource);
        }
        g_array_append_val(resource->rows, row);
    }
    return resources;
}

static void add_attribute(void *key, void *value, void *list)
{
    json_array_append_new(list, json_pack("{s:o, s:{s:o}}", "key", json_text(key), "value",
                                          "stringValue", json_text(value)));
}

static json_t *describe_resource(const struct writer *writer, const struct resource *resource)
{
    const struct meta_machine *machine = &writer->profile->machine;
    const char *const own[][2] = {
        {"service.name", resource->service},
        {"container.id", resource->container},
        {"host.name", machine->host},
        {"host.arch", g_strcmp0(machine->architecture, "x86_64") == 0 ? "amd64" : "arm64"},
        {"host.cpu.vendor.id", machine->vendor},
        {"host.cpu.model.name", machine->cpu},
        {"truecycle.cpu.generation", machine->generation},
        {"truecycle.simulated", writer->profile->recording.simulated ? "true" : NULL},
    };
    json_t *attributes = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        if (own[i][1] && *own[i][1] && !g_hash_table_contains(writer->options->labels, own[i][0]))
            add_attribute((void *)own[i][0], (void *)own[i][1], attributes);
    g_hash_table_foreach(writer->options->labels, add_attribute, attributes);
    return json_pack("{s:o}", "attributes", attributes);
}

static double value_at(const struct writer *writer, guint row, uint32_t source)
{
    double weight =
        g_array_index(writer->totals.values, double, row * writer->totals.width + 1 + source);
    return round(weight * (profile_source(writer->profile, source)->in_seconds ? 1e9 : 1));
}

static void put_sample(const struct writer *writer, guint row, double value)
{
    const struct stack_total *total =
        &g_array_index(writer->totals.totals, struct stack_total, row);
    const struct profile_process *process = profile_process_of(writer->profile, total->thread);
    const char *const texts[][2] = {
        {"process.executable.name", total->process_name},
        {"thread.name", profile_thread(writer->profile, total->thread)->name},
        {"process.command_line", writer->options->has_command_lines ? process->command_line : NULL},
    };
    g_string_append_printf(writer->text,
                           "{\"stackIndex\":%u,\"values\":[\"%.0f\"],\"attributeIndices\":[",
                           otlp_dictionary_stack(writer->dictionary, total->stack), value);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (texts[i][1] && *texts[i][1])
            g_string_append_printf(
                writer->text, "%u,",
                otlp_dictionary_text_attribute(writer->dictionary, texts[i][0], texts[i][1]));
    g_string_append_printf(
        writer->text, "%u]},",
        otlp_dictionary_number_attribute(writer->dictionary, "process.pid", process->pid));
}

/* Only the codes, since a finding's message can name anything of the target's. */
static void put_verdict(const struct writer *writer)
{
    const Assessment *assessment = writer->assessment;
    g_autoptr(GString) codes = g_string_new(NULL);
    for (guint i = 0; i < assessment->findings->len; i++) {
        const struct finding *finding = assessment->findings->pdata[i];
        if (finding->severity > VERDICT_GOOD && !strstr(codes->str, finding->code))
            g_string_append_printf(codes, "%s%s", codes->len ? "," : "", finding->code);
    }
    uint32_t verdict = otlp_dictionary_text_attribute(writer->dictionary, "truecycle.verdict",
                                                      assessment_verdict_name(assessment->verdict));
    g_string_append_printf(
        writer->text, "\"attributeIndices\":[%u,%u],", verdict,
        otlp_dictionary_text_attribute(writer->dictionary, "truecycle.findings", codes->str));
}

static void put_profile(const struct writer *writer, const struct resource *resource,
                        uint32_t index)
{
    const Profile *profile = writer->profile;
    const struct source *source = profile_source(profile, index);
    const char *name = index == TIMER_SOURCE         ? "cpu"
                       : source->kind == SOURCE_WAIT ? "off_cpu"
                                                     : source->name;
    uint32_t name_index = otlp_dictionary_string(writer->dictionary, name);
    g_autofree char *type = g_strdup_printf(
        "{\"typeStrindex\":%u,\"unitStrindex\":%u}", name_index,
        otlp_dictionary_string(writer->dictionary, source->in_seconds ? "nanoseconds" : "count"));
    uint64_t start = (profile->file.header.start_time - ETL_FILETIME_OF_UNIX_EPOCH) * 100 +
                     profile->extent.begin;
    /* A window that is sent twice has the same ids. */
    g_autofree char *identity =
        g_strdup_printf("%s %" PRIu64 " %s %s %s", profile->machine.host, start, resource->service,
                        resource->container ? resource->container : "", name);
    g_autofree char *id = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    g_string_append_printf(writer->text,
                           "{\"sampleType\":%s,\"periodType\":%s,\"period\":\"%" PRIu64
                           "\",\"timeUnixNano\":\"%" PRIu64 "\",\"durationNano\":\"%" PRIu64
                           "\",\"profileId\":\"%.*s\",",
                           type, type, MAX(source->period, 1), start, profile->extent.duration,
                           PROFILE_ID_DIGITS, id);
    put_verdict(writer);
    g_string_append(writer->text, "\"samples\":[");
    for (guint i = 0; i < resource->rows->len; i++) {
        guint row = g_array_index(resource->rows, guint, i);
        if (value_at(writer, row, index) > 0)
            put_sample(writer, row, value_at(writer, row, index));
    }
    json_close(writer->text, ']');
    g_string_append(writer->text, "},");
}

static bool has_weight(const struct writer *writer, const struct resource *resource,
                       uint32_t source)
{
    for (guint i = 0; i < resource->rows->len; i++)
        if (value_at(writer, g_array_index(resource->rows, guint, i), source) > 0)
            return true;
    return false;
}

static void put_resource(const struct writer *writer, const struct resource *resource)
{
    json_append_open(writer->text,
                     json_pack("{s:o}", "resource", describe_resource(writer, resource)));
    g_string_append(writer->text, "\"scopeProfiles\":[{\"scope\":{\"name\":\"" PACKAGE_NAME
                                  "\",\"version\":\"" PACKAGE_VERSION "\"},\"profiles\":[");
    for (guint source = 0; source < writer->profile->sampling.sources->len; source++)
        if (profile_source(writer->profile, source)->kind != SOURCE_WALL &&
            has_weight(writer, resource, source))
            put_profile(writer, resource, source);
    json_close(writer->text, ']');
    g_string_append(writer->text, "}]},");
}

GBytes *otlp_build(const Profile *profile, const Assessment *assessment,
                   const struct otlp_options *options)
{
    g_autoptr(GRegex) container =
        g_regex_new("^.*[/:-]([0-9a-f]{64})(?:\\.scope)?(?:/|$)", 0, 0, NULL);
    g_autoptr(GRegex) unit =
        g_regex_new("^/system\\.slice/(?:.*/)?([^/]+)\\.service(?:/|$)", 0, 0, NULL);
    struct writer writer = {profile,
                            assessment,
                            options,
                            .dictionary = otlp_dictionary_new(profile),
                            container,
                            unit,
                            g_string_new("{\"resourceProfiles\":[")};
    stack_totals_sum(&writer.totals, profile, (struct selection){NULL, -1, -1}, NULL);
    g_autoptr(GPtrArray) resources = divide_among_resources(&writer);
    for (guint i = 0; i < resources->len; i++)
        put_resource(&writer, resources->pdata[i]);
    json_close(writer.text, ']');
    otlp_dictionary_finish(writer.dictionary, g_string_append(writer.text, ",\"dictionary\":"));
    stack_totals_clear(&writer.totals);
    return g_string_free_to_bytes(g_string_append_c(writer.text, '}'));
}
