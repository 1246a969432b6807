#include "profiler/output/text/text_charts.h"

#include <math.h>

#include "base/readable.h"
#include "profiler/output/text/text_line.h"
#include "profiler/output/text/text_table.h"

enum {
    LEVELS = 8,
    BAR_WIDTH = 30,
    MOST_BARS = 9,
};

static const char *level_sign(const struct terminal *terminal, double fraction)
{
    static const char *const signs[2][LEVELS + 1] = {{".", "1", "2", "3", "4", "5", "6", "7", "8"},
                                                     {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    long level = fraction > 0 ? CLAMP(lround(fraction * LEVELS), 1, LEVELS) : 0;
    return signs[terminal->unicode][level];
}

static char *course_of(const struct terminal *terminal, const Table *intervals, double top)
{
    GString *course = g_string_new(NULL);
    for (int64_t bin = table_cell_named(intervals, 0, "bin").integer; bin > 0; bin--)
        g_string_append_c(course, ' ');
    for (size_t row = 0; row < intervals->row_count; row++)
        g_string_append(course, level_sign(terminal, table_cell(intervals, row, 3).real / top));
    return g_string_free(course, false);
}

void text_charts_usage(const struct terminal *terminal, const Table *rows, size_t limit)
{
    size_t count = MIN(rows->row_count, limit);
    double top = 0;
    for (size_t row = 0; row < count; row++)
        top = MAX(top, table_cell_named(rows, row, "peak").real);

    /* A chart is of no use once it is cut, so a narrow terminal gets the amount, pid and name
     * alone. */
    g_autoptr(Table) shown = table_new_stored(NULL);
    const size_t wide[] = {0, 1, 2, 3, 4};
    const size_t narrow[] = {1, 3, 4};
    bool is_narrow = terminal->width < 110;
    size_t columns = is_narrow ? G_N_ELEMENTS(narrow) : G_N_ELEMENTS(wide);
    for (size_t i = 0; i < columns; i++)
        table_add_column(shown, table_column(rows, (is_narrow ? narrow : wide)[i])->name,
                         table_column(rows, (is_narrow ? narrow : wide)[i])->unit);
    table_add_column(shown, "over_time", UNIT_CHART);
    for (size_t row = 0; row < count; row++) {
        struct value cells[G_N_ELEMENTS(wide) + 1];
        for (size_t i = 0; i < columns; i++)
            cells[i] = table_cell(rows, row, (is_narrow ? narrow : wide)[i]);
        cells[columns] = table_take_text(
            shown, course_of(terminal, table_cell_named(rows, row, "intervals").table, top));
        table_add_row(shown, cells);
    }
    text_table_print(terminal, shown, limit);

    const char *rate = table_column(table_cell_named(rows, 0, "intervals").table, 3)->name;
    g_autofree char *legend =
        g_strdup_printf("Each sign is %s, and %s is %.2f %s.",
                        readable_seconds(table_cell_named(rows, 0, "interval_s").real).text,
                        level_sign(terminal, 1), top, g_str_equal(rate, "cpus") ? "CPUs" : rate);
    terminal_put_wrapped(terminal, STYLE_FAINT, g_strdelimit(legend, "_", ' '), 0, 0);
}

void text_charts_busy_cpus(const struct terminal *terminal, const Profile *profile)
{
    const GArray *times = profile->waiting.busy_times;
    uint64_t recorded =
        profile->extent.duration - MIN(profile->extent.missing, profile->extent.duration);
    /* Idle and serial stretches matter most, so they keep their own bars on any machine. */
    guint step = times->len <= MOST_BARS ? 1 : (times->len - 3) / (MOST_BARS - 2) + 1;
    for (guint first = 0, last; first < times->len; first = last + 1) {
        last = first < 2 ? first : MIN(first + step, times->len) - 1;
        uint64_t time = 0;
        for (guint level = first; level <= last; level++)
            time += g_array_index(times, uint64_t, level);
        g_autofree char *levels =
            first == last ? g_strdup_printf("%u", first) : g_strdup_printf("%u-%u", first, last);
        g_autoptr(GString) bar = g_string_new(NULL);
        for (long length = lround(share_of(time, recorded) * BAR_WIDTH); length > 0; length--)
            g_string_append(bar, terminal->unicode ? "█" : "#");
        text_line_start(terminal, first == 0 ? "Busy" : "");
        fprintf(terminal->stream, "%*s CPU%s %9s %7s%s%s\n", step > 1 ? 7 : 1, levels,
                last == 1 ? " " : "s", readable_time(time).text,
                readable_share(share_of(time, recorded)).text, bar->len ? "  " : "", bar->str);
    }
}
