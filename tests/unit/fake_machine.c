#include "tests/unit/fake_machine.h"

#include <glib/gstdio.h>

#include "pmu/events/generation.h"
#include "pmu/events/resolve.h"
#include "tests/unit/unit.h"

Fixture *fixture_new(const char *const *files)
{
    char *root = g_dir_make_tmp("truecycle-XXXXXX", NULL);
    for (; *files; files += 2) {
        g_autofree char *path = g_build_filename(root, files[0], NULL);
        g_autofree char *directory = g_path_get_dirname(path);
        g_mkdir_with_parents(directory, 0700);
        REQUIRE(g_file_set_contents(path, files[1], -1, NULL));
    }
    return root;
}

void fixture_free(Fixture *path)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));)
        fixture_free(g_build_filename(path, name, NULL));
    g_remove(path);
    g_free(path);
}

/* clang-format off */
const char *const alder_lake[] = {
    "cpu_core/type", "4\n", "cpu_core/cpus", "0-15\n",
    "cpu_core/format/event", "config:0-7,32-35\n", "cpu_core/format/umask", "config:8-15\n",
    "cpu_core/format/inv", "config:23\n", "cpu_core/format/ldlat", "config1:0-15\n",
    "cpu_core/events/slots", "event=0x00,umask=0x4\n",
    "cpu_core/events/retiring", "event=0x00,umask=0x80\n", "cpu_atom/events/retiring", "event=0xc2\n",
    "cpu_atom/type", "10\n", "cpu_atom/cpus", "16-23\n", "cpu_atom/format/event", "config:0-7\n",
    "uncore_imc_0/type", "17\n", "uncore_imc_0/cpumask", "0\n",
    NULL};
/* clang-format on */

struct pmu_machine machine_of(const char *generation, const char *sysfs)
{
    struct pmu_cpu cpu = pmu_generation_example(pmu_generation_named(generation));
    struct pmu_machine machine = pmu_machine_read(sysfs, &cpu);
    machine.libpfm_pmu = pmu_generation_named(generation)->libpfm_pmu;
    machine.nmi_watchdog = false;
    machine.max_sample_rate = 0;
    return machine;
}

struct pmu_event resolve_one(const struct pmu_machine *machine, const char *text)
{
    g_autoptr(GArray) events = pmu_events_new();
    REQUIRE(pmu_resolve(machine, text, events, NULL) && events->len == 1);
    return g_array_index(events, struct pmu_event, 0);
}
