#include "profiler/output/text/checkup.h"

#include "base/readable.h"
#include "config.h"
#include "pmu/events/generation.h"
#include "pmu/events/libpfm.h"
#include "profiler/output/export/json.h"
#include "profiler/output/text/text_line.h"
#include "profiler/output/text/text_summary.h"
#include "profiler/output/text/text_table.h"

static const char *libpfm_name(const struct pmu_machine *machine)
{
    return machine->libpfm_pmu ? machine->libpfm_pmu : libpfm_host_pmu();
}

static const char *access_of(const Checkup *checkup)
{
    if (!checkup->permitted)
        return "refused";
    return checkup->kernel_permitted ? "user and kernel" : "user space only";
}

static struct readable limit_figure(int64_t limit)
{
    return limit < 0 ? (struct readable){"unlimited"} : readable_count((uint64_t)limit);
}

static void print_pmus(const struct terminal *terminal, const Checkup *checkup)
{
    const struct pmu_machine *machine = &checkup->backend->machine;
    g_autoptr(GString) text = g_string_new(machine->core_count ? "" : "none");
    for (unsigned i = 0; i < machine->core_count; i++)
        g_string_append_printf(text, "%s%s%s%s", i ? ", " : "", machine->cores[i].name,
                               *machine->cores[i].cpus ? " on CPUs " : "", machine->cores[i].cpus);
    if (machine->core_count && machine->cpu.general_counters && !checkup->backend->simulated)
        g_string_append_printf(text, "; %u general counters and %u fixed",
                               machine->cpu.general_counters, machine->cpu.fixed_counters);
    text_line_print(terminal, "PMU", "%s; libpfm4 %s%s", text->str,
                    libpfm_name(machine) ? "knows this CPU as " : "does not know this CPU",
                    libpfm_name(machine) ? libpfm_name(machine) : "");
}

void checkup_print_text(const struct terminal *terminal, const Checkup *checkup)
{
    const struct pmu_machine *machine = &checkup->backend->machine;
    const struct pmu_cpu *cpu = &machine->cpu;
    const struct pmu_generation *generation = pmu_generation_of(cpu);

    text_line_print(terminal, "CPU", "%s (%s%sfamily %u, model %u, stepping %u)", cpu->name,
                    generation ? generation->name : "", generation ? ", " : "", cpu->family,
                    cpu->model, cpu->stepping);
    text_line_print(terminal, "System", "Linux %s, %s%s%s", checkup->kernel,
                    *cpu->hypervisor ? "under the hypervisor " : "no hypervisor seen",
                    cpu->hypervisor, checkup->circumstances.in_container ? ", in a container" : "");
    print_pmus(terminal, checkup);
    text_line_print(terminal, "Watchdog", "%s",
                    machine->nmi_watchdog ? "the NMI watchdog is on, and keeps one counter; "
                                            "`sudo sysctl kernel.nmi_watchdog=0` frees it"
                                          : "the NMI watchdog is off");
    text_line_print(terminal, "Access", "%s (kernel.perf_event_paranoid is %d%s)",
                    access_of(checkup), checkup->circumstances.paranoid,
                    checkup->circumstances.is_root ? "; root" : "");
    text_line_print(
        terminal, "Limits", "%s samples a second; locked KB: %s a CPU, and %s more; open files: %s",
        limit_figure(checkup->max_sample_rate).text, limit_figure(checkup->mlock_kb).text,
        limit_figure(checkup->locked_memory_kb).text, limit_figure(checkup->open_files).text);
    text_summary_verdict(terminal, checkup->assessment);

    if (checkup->tests->row_count > 0) {
        fputc('\n', terminal->stream);
        text_table_print(terminal, checkup->tests, SIZE_MAX);
    }
    text_summary_findings(terminal, checkup->assessment, VERDICT_GOOD);
}

static json_t *json_limit(int64_t limit)
{
    return limit < 0 ? json_null() : json_integer(limit);
}

static json_t *json_cpu(const struct pmu_machine *machine)
{
    const struct pmu_cpu *cpu = &machine->cpu;
    const struct pmu_generation *generation = pmu_generation_of(cpu);
    return json_pack(
        "{s:o, s:o, s:I, s:I, s:I, s:s?, s:s?, s:o, s:o, s:I}", "name", json_text(cpu->name),
        "vendor", json_text(cpu->vendor), "family", (json_int_t)cpu->family, "model",
        (json_int_t)cpu->model, "stepping", (json_int_t)cpu->stepping, "generation",
        generation ? generation->name : NULL, "libpfm4", libpfm_name(machine), "nominal_hz",
        json_limit(cpu->nominal_hz ? (int64_t)cpu->nominal_hz : -1), "general_counters",
        json_limit(cpu->general_counters ? (int64_t)cpu->general_counters : -1), "fixed_counters",
        (json_int_t)cpu->fixed_counters);
}

void checkup_print_json(FILE *stream, const Checkup *checkup)
{
    const struct pmu_machine *machine = &checkup->backend->machine;
    json_t *pmus = json_array();
    for (unsigned i = 0; i < machine->core_count; i++)
        json_array_append_new(
            pmus, json_pack("{s:o, s:I, s:o}", "name", json_text(machine->cores[i].name), "type",
                            (json_int_t)machine->cores[i].type, "cpus",
                            json_text(*machine->cores[i].cpus ? machine->cores[i].cpus : NULL)));

    json_t *document = json_pack("{s:s, s:s, s:b, s:o, s:o}", "version", PACKAGE_VERSION, "backend",
                                 checkup->backend->name, "simulated", checkup->backend->simulated,
                                 "kernel", json_text(checkup->kernel), "cpu", json_cpu(machine));
    json_object_set_new(document, "hypervisor",
                        json_text(*machine->cpu.hypervisor ? machine->cpu.hypervisor : NULL));
    json_object_set_new(document, "pmus", pmus);
    json_object_set_new(document, "nmi_watchdog", json_boolean(machine->nmi_watchdog));
    json_object_set_new(document, "permissions",
                        json_pack("{s:s, s:i, s:b, s:b}", "access", access_of(checkup),
                                  "perf_event_paranoid", checkup->circumstances.paranoid, "root",
                                  checkup->circumstances.is_root, "container",
                                  checkup->circumstances.in_container));
    json_object_set_new(document, "limits",
                        json_pack("{s:o, s:o, s:o, s:o}", "perf_event_max_sample_rate",
                                  json_limit(checkup->max_sample_rate), "perf_event_mlock_kb",
                                  json_limit(checkup->mlock_kb), "locked_memory_kb",
                                  json_limit(checkup->locked_memory_kb), "open_files",
                                  json_limit(checkup->open_files)));
    json_object_set_new(document, "tests", json_rows(checkup->tests));
    json_object_set_new(document, "verdict",
                        json_string(assessment_verdict_name(checkup->assessment->verdict)));
    json_object_set_new(document, "findings", json_findings(checkup->assessment));
    json_print(stream, document, true);
}
