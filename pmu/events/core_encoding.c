#include "pmu/events/core_encoding.h"

#include "pmu/events/generation.h"
#include "pmu/events/sysfs_event.h"

enum {
    GENERIC_EVENT_PMU_SHIFT = 32
};

struct pmu_encoding pmu_core_encoding(const struct pmu_machine *machine, unsigned core,
                                      struct pmu_encoding encoding)
{
    if (!pmu_machine_is_hybrid(machine) || !pmu_machine_is_core_event(machine, &encoding))
        return encoding;

    /* Arm's driver takes a generic event for one type of core only from Linux 6.6 on. */
    bool is_raw = !pmu_encoding_is_generic(&encoding) ||
                  (pmu_vendor_of(&machine->cpu) == PMU_VENDOR_ARM &&
                   sysfs_event_of_role(machine, core, pmu_natural_role(&machine->cpu, &encoding),
                                       &encoding.config));
    if (is_raw)
        encoding.type = machine->cores[core].type;
    else
        encoding.config |= (uint64_t)machine->cores[core].type << GENERIC_EVENT_PMU_SHIFT;
    return encoding;
}
