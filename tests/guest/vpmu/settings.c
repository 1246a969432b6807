#include "settings.h"

#include <glib.h>

struct rate {
    uint32_t code;
    uint64_t rate;
};

bool vpmu_settings_parse(const char *text, struct vpmu_settings *settings)
{
    *settings = (struct vpmu_settings){.general = 4,
                                       .fixed = 3,
                                       .width = 48,
                                       .cpi = 3000,
                                       .ref_cpi = 2000,
                                       .bus_ratio = 1000,
                                       .retiring = 400,
                                       .bad_speculation = 100,
                                       .frontend = 200};
#define SETTING(name)                                                                              \
    {                                                                                              \
#name, &settings->name                                                                     \
    }
    const struct {
        const char *name;
        uint32_t *value;
    } known[] = {SETTING(version),         SETTING(general),     SETTING(fixed),
                 SETTING(width),           SETTING(full_writes), SETTING(atoms),
                 SETTING(dead_fixed),      SETTING(skid),        SETTING(cpi),
                 SETTING(ref_cpi),         SETTING(bus_ratio),   SETTING(retiring),
                 SETTING(bad_speculation), SETTING(frontend)};

    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item; item++) {
        g_auto(GStrv) pair = g_strsplit(*item, "=", 2);
        size_t index = 0;
        while (index < G_N_ELEMENTS(known) && g_strcmp0(known[index].name, pair[0]) != 0)
            index++;
        guint64 value;
        if (index == G_N_ELEMENTS(known) || !pair[1] ||
            !g_ascii_string_to_unsigned(pair[1], 10, 0, G_MAXINT, &value, NULL))
            return false;
        *known[index].value = (uint32_t)value;
    }
    return settings->general <= 8 && settings->fixed <= 4 && settings->width >= 32 &&
           settings->width <= 48 && settings->bus_ratio > 0 &&
           (uint64_t)settings->retiring + settings->bad_speculation + settings->frontend <= 1000;
}

static uint32_t backend_of(const struct vpmu_settings *settings)
{
    return 1000 - settings->retiring - settings->bad_speculation - settings->frontend;
}

static uint64_t find(const struct rate *rates, uint64_t code)
{
    while (rates->code && rates->code != code)
        rates++;
    return rates->rate;
}

/* By event number, and for the one that has several meanings, by its unit mask too. */
static uint64_t amd_rate(const struct vpmu_settings *settings, uint64_t select)
{
    uint64_t cycles = settings->cpi * UINT64_C(1000);
    uint64_t thousandth = cycles * 6 / 1000; /* of the slots */
    uint64_t event = (select & 0xff) | (select >> 24 & 0xf00);
    const struct rate rates[] = {
        {0x076, cycles},
        {0x120, settings->ref_cpi * UINT64_C(1000)},
        {0x0c0, VPMU_UNIT},
        {0x0c2, VPMU_UNIT / 5},
        {0x0c3, VPMU_UNIT / 200},
        {0x060, VPMU_UNIT / 1000},
        {0x064, VPMU_UNIT / 10000},
        {0x0c1, thousandth * settings->retiring},
        {0x0aa, thousandth * (settings->retiring + settings->bad_speculation)},
        {0x011a0, thousandth * settings->frontend},
        {0x1e1a0, thousandth * backend_of(settings)},
        {0},
    };
    return find(rates, event == 0x1a0 ? (select & 0xff00) << 4 | event : event);
}

static uint64_t intel_rate(const struct vpmu_settings *settings, bool is_atom, uint64_t select)
{
    uint64_t cycles = settings->cpi * UINT64_C(1000) / (is_atom ? 2 : 1);
    uint64_t reference = settings->ref_cpi * UINT64_C(1000);
    uint64_t thousandth = cycles * 4 / 1000;
    const struct rate rates[] = {
        {0x003c, cycles},
        {0x013c, reference * 1000 / settings->bus_ratio},
        {0x0300, reference},
        {0x0400, cycles * 4},
        {0x01a4, cycles * 4},
        {0x00c0, VPMU_UNIT},
        {0x01c0, VPMU_UNIT},
        {0x00c4, VPMU_UNIT / 5},
        {0x00c5, VPMU_UNIT / 200},
        {0x4f2e, VPMU_UNIT / 1000},
        {0x412e, VPMU_UNIT / 10000},
        {0x0151, VPMU_UNIT / 100}, /* misses in the L1 data cache, which an E-core's driver lacks */
        {0xe124, VPMU_UNIT / 100},
        /* Top-down before Ice Lake: slots retired and issued, recovery cycles and fetch bubbles. */
        {0x02c2, thousandth * settings->retiring},
        {0x010e, thousandth * settings->retiring + thousandth * settings->bad_speculation / 2},
        {0x010d, thousandth * settings->bad_speculation / 2 / 4},
        {0x019c, thousandth * settings->frontend},
        /* And on an E-core. */
        {0x00c2, thousandth * settings->retiring},
        {0x0073, thousandth * settings->bad_speculation},
        {0x0071, thousandth * settings->frontend},
        {0x0074, thousandth * backend_of(settings)},
        {0},
    };
    return find(rates, select & 0xffff);
}

uint64_t vpmu_settings_rate(const struct vpmu_settings *settings, bool is_amd, bool is_atom,
                            uint64_t select)
{
    return is_amd ? amd_rate(settings, select) : intel_rate(settings, is_atom, select);
}

uint64_t vpmu_settings_metrics(const struct vpmu_settings *settings)
{
    const uint32_t shares[] = {settings->retiring, settings->bad_speculation, settings->frontend,
                               backend_of(settings)};
    uint64_t bytes = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(shares); i++)
        bytes |= (shares[i] * UINT64_C(255) + 500) / 1000 << 8 * i;
    return bytes;
}
