/* What a profile of a .wprp asks for, in the terms of `record`. docs/tables.md has the rule. */
#pragma once

#include "pmu/machine.h"

typedef struct wpr_profile {
    char *events;        /* for -e, or NULL for the default ones */
    uint64_t rate;       /* of the timer; 0 for the default */
    uint64_t ring_bytes; /* in memory mode; else 0 */
    bool waits, faults, no_stacks;
    GPtrArray *remarks; /* on what has another meaning here, or none */
} WprProfile;

/* `argument` is FILE or FILE!NAME. */
bool wpr_profile_read(WprProfile *profile, const char *argument, const struct pmu_machine *machine,
                      GError **error);
void wpr_profile_clear(WprProfile *profile);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WprProfile, wpr_profile_clear)
