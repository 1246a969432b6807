#include "counters.h"

#include <glib.h>

enum {
    SELECT_USER = 1 << 16,
    SELECT_KERNEL = 1 << 17,
    SELECT_INTERRUPT = 1 << 20,
    SELECT_ENABLE = 1 << 22,
};

struct vpmu vpmu_counters_new(const struct vpmu_settings *settings, bool is_amd, unsigned cpu)
{
    bool is_atom = settings->atoms >> cpu & 1;
    /* CPUID gives what all cores have. Linux knows that P-cores have more. */
    bool has_more = settings->atoms && !is_atom;
    return (struct vpmu){
        .settings = settings,
        .is_amd = is_amd,
        .is_atom = is_atom,
        .general = MIN(settings->general + (has_more ? 2 : 0), VPMU_MOST_GENERAL),
        .fixed = is_amd ? 0 : MIN(settings->fixed + has_more, VPMU_MOST_FIXED),
        .largest = (UINT64_C(1) << settings->width) - 1,
        .global_control = (UINT64_C(1) << settings->general) - 1,
        .interrupt_in = -1,
    };
}

static uint64_t global_bit(unsigned index)
{
    return UINT64_C(1) << (index < VPMU_MOST_GENERAL ? index : 32 + index - VPMU_MOST_GENERAL);
}

/* What a general counter would need to do the same. */
static uint64_t select_of_fixed(const struct vpmu *pmu, unsigned number)
{
    static const uint64_t events[VPMU_MOST_FIXED] = {0xc0, 0x3c, 0x300, 0x400};
    uint64_t control = pmu->fixed_control >> 4 * number;
    bool works = number < pmu->fixed && !(pmu->settings->dead_fixed >> number & 1);
    return events[number] | (control & 1 ? SELECT_KERNEL : 0) | (control & 2 ? SELECT_USER : 0) |
           (control & 8 ? SELECT_INTERRUPT : 0) | (works ? SELECT_ENABLE : 0);
}

void vpmu_counters_program(struct vpmu *pmu)
{
    for (unsigned i = 0; i < VPMU_MOST_COUNTERS; i++) {
        struct vpmu_counter *counter = &pmu->counters[i];
        bool is_fixed = i >= VPMU_MOST_GENERAL;
        uint64_t select = is_fixed ? select_of_fixed(pmu, i - VPMU_MOST_GENERAL) : counter->select;
        /* 0x300 and 0x400 are Linux's names for two fixed counters, and no events. */
        bool counts = select & SELECT_ENABLE && pmu->global_control & global_bit(i) &&
                      (is_fixed || select & 0xff);
        uint64_t rate =
            counts ? vpmu_settings_rate(pmu->settings, pmu->is_amd, pmu->is_atom, select) : 0;
        counter->rates[0] = select & SELECT_KERNEL ? rate : 0;
        counter->rates[1] = select & SELECT_USER ? rate : 0;
        counter->interrupts = select & SELECT_INTERRUPT;
    }
}

void vpmu_counters_advance(struct vpmu *pmu, int64_t instructions)
{
    if (pmu->interrupt_in > 0)
        pmu->interrupt_in = MAX(pmu->interrupt_in - instructions, 0);
    for (unsigned i = 0; i < VPMU_MOST_COUNTERS; i++) {
        struct vpmu_counter *counter = &pmu->counters[i];
        if (!counter->rates[pmu->in_user_space])
            continue;
        counter->fraction += (uint64_t)instructions * counter->rates[pmu->in_user_space];
        counter->value += counter->fraction / VPMU_UNIT;
        counter->fraction %= VPMU_UNIT;
        if (counter->value <= pmu->largest)
            continue;
        counter->value &= pmu->largest;
        pmu->global_status |= global_bit(i);
        if (counter->interrupts && pmu->interrupt_in < 0)
            pmu->interrupt_in = pmu->settings->skid;
    }
}

int64_t vpmu_counters_leeway(const struct vpmu *pmu)
{
    int64_t leeway = pmu->interrupt_in < 0 ? INT64_MAX : pmu->interrupt_in;
    for (unsigned i = 0; i < VPMU_MOST_COUNTERS; i++) {
        const struct vpmu_counter *counter = &pmu->counters[i];
        uint64_t rate = counter->rates[pmu->in_user_space];
        uint64_t room =
            MIN(pmu->largest - counter->value + 1, UINT64_C(1) << 40); /* fits the product */
        if (rate && counter->interrupts)
            leeway =
                MIN(leeway, (int64_t)((room * VPMU_UNIT - counter->fraction + rate - 1) / rate));
    }
    return leeway;
}
