/* Machines that are made up of files. */
#pragma once

#include "pmu/machine.h"

/* Pairs of path and contents, in a directory that is removed again. */
typedef char Fixture;

Fixture *fixture_new(const char *const *files);
void fixture_free(Fixture *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fixture, fixture_free)

extern const char *const alder_lake[];

/* Without a watchdog. */
struct pmu_machine machine_of(const char *generation, const char *sysfs);

struct pmu_event resolve_one(const struct pmu_machine *machine, const char *text);
