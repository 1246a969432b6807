#include "profiler/cli/event_options.h"
#include "profiler/host/event_list.h"
#include "profiler/output/export/json.h"
#include "profiler/output/text/generations.h"
#include "profiler/output/text/text_line.h"
#include "profiler/output/text/text_summary.h"
#include "profiler/output/text/text_table.h"

/* NULL after a usage error. */
static GPtrArray *find_generations(const struct command *command, const char *list)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    g_auto(GStrv) names = g_strsplit(*list ? list : " ", ",", -1);
    for (char **name = names; *name; name++) {
        const struct pmu_generation *generation = pmu_generation_named(*name);
        if (!generation) {
            g_autoptr(GString) known = g_string_new(pmu_generations->name);
            for (generation = pmu_generations + 1; generation->name; generation++)
                g_string_append_printf(known, ", %s", generation->name);
            cli_usage_error(command, "no CPU is called '%s'; choose from %s", *name, known->str);
            return NULL;
        }
        g_ptr_array_add(found, (void *)generation);
    }
    return g_steal_pointer(&found);
}

static Table *list_generations(const GPtrArray *generations, const char *pattern, GError **error)
{
    uint64_t code;
    if (pmu_generation_code(pmu_generations, PMU_ROLE_CYCLES, &code))
        return event_list_of_generations(generations, pattern);
    g_set_error(error, PMU_ERROR, PMU_ERROR_UNSUPPORTED,
                "--cpu needs an x86 machine, since libpfm4 has only its own architecture's tables");
    return NULL;
}

static int run(const struct command *command, char **argv)
{
    g_autofree char *cpus = NULL;
    g_autofree char *backend_name = NULL;
    gboolean as_json = false;
    const GOptionEntry options[] = {
        {"cpu", 0, 0, G_OPTION_ARG_FILENAME, &cpus, "Show these x86 generations side by side",
         "NAME,..."},
        {"backend", 0, 0, G_OPTION_ARG_FILENAME, &backend_name, BACKEND_HELP, "NAME"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {0},
    };
    g_auto(GStrv) words = cli_parse(command, &(struct cli_syntax){options}, argv);
    g_autoptr(GPtrArray) generations = words && cpus ? find_generations(command, cpus) : NULL;
    struct pmu_backend backend;
    if (!words || (cpus && !generations) || !cli_counting_backend(command, backend_name, &backend))
        return EXIT_USAGE;
    if (words[0] && words[1])
        return cli_usage_error(command, "give one pattern; quote it if it has a *");

    g_autoptr(GError) error = NULL;
    g_autoptr(Table) rows = generations ? list_generations(generations, words[0], &error)
                                        : event_list_of_host(&backend, words[0], &error);
    if (rows && rows->row_count == 0)
        g_set_error(&error, PMU_ERROR, PMU_ERROR_SYNTAX, "no event's name fits '%s'", words[0]);
    if (error)
        return cli_fail(error);

    struct terminal terminal = terminal_of(stdout);
    if (as_json) {
        json_print(stdout,
                   json_pack("{s:o, s:b, s:o}", "cpu",
                             json_text(cpus ? NULL : backend.machine.cpu.name), "simulated",
                             backend.simulated && !cpus, "rows", json_rows(rows)),
                   true);
    } else if (generations) {
        generations_print(&terminal, rows, generations->len);
    } else {
        text_line_print(&terminal, "CPU", "%s", backend.machine.cpu.name);
        fputc('\n', stdout);
        text_table_print(&terminal, rows, SIZE_MAX);
    }
    return cli_finish(EXIT_DONE);
}

const struct command command_list = {
    "list",
    "[PATTERN]",
    "Show the events of this machine, or of other CPU generations.",
    "  truecycle list\n"
    "  truecycle list 'mem_load*'\n"
    "  truecycle list --cpu penryn,skylake,zen3\n",
    run,
};
