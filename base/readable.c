#include "base/readable.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>

#include "base/time_units.h"

struct readable readable_count(uint64_t count)
{
    char digits[24];
    int length = g_snprintf(digits, sizeof(digits), "%" PRIu64, count);

    struct readable figure = {0};
    char *next = figure.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return figure;
}

static struct readable three_digits(double value, const char *unit)
{
    struct readable figure;
    int decimals = (value < 99.95) + (value < 9.995);
    g_snprintf(figure.text, sizeof(figure.text), "%.*f %s", decimals, value, unit);
    return figure;
}

struct readable readable_seconds(double seconds)
{
    if (seconds >= 0.9995)
        return three_digits(seconds, "s");
    return seconds >= 0.9995e-3 ? three_digits(seconds * 1e3, "ms")
                                : three_digits(seconds * 1e6, "us");
}

struct readable readable_time(uint64_t nanoseconds)
{
    return readable_seconds(time_in_seconds(nanoseconds));
}

/* Neither something rounded to nothing, nor almost all to all. */
struct readable readable_share(double fraction)
{
    struct readable figure;
    if (fraction > 0 && fraction < 0.0005)
        g_strlcpy(figure.text, "<0.1 %", sizeof(figure.text));
    else
        g_snprintf(figure.text, sizeof(figure.text), "%.1f %%",
                   fraction < 0.999999 ? MIN(fraction * 100, 99.9) : fraction * 100);
    return figure;
}

struct readable readable_large(double count)
{
    static const char *const units[] = {"", "k", "M", "G", "T"};
    size_t unit = 0;
    for (; count >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        count /= 1000;
    struct readable figure = three_digits(count, units[unit]);
    g_strchomp(figure.text);
    return figure;
}

struct readable readable_bytes(uint64_t bytes)
{
    static const char *const units[] = {"KB", "MB", "GB"};
    double value = (double)bytes / 1024;
    size_t unit = 0;
    for (; value >= 1000 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1024;
    return three_digits(value, units[unit]);
}

bool readable_parse_time(const char *text, uint64_t *nanoseconds)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}};
    char *unit;
    double number = g_ascii_strtod(text, &unit);
    for (size_t i = 0; unit != text && i < G_N_ELEMENTS(units); i++) {
        double time = number * units[i].ns;
        if (g_str_equal(unit + (*unit == ' '), units[i].name) && time >= 0 && time < 1e18) {
            *nanoseconds = (uint64_t)round(time);
            return true;
        }
    }
    return false;
}
