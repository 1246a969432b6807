#include "profiler/output/text/text_stacks.h"

#include <inttypes.h>

#include "base/readable.h"
#include "base/safe_text.h"

/* A row or a stack that has less than this part of the first one is not shown in detail. */
#define LEAST_PART 0.05

enum {
    ROWS_SHOWN = 3,
    STACKS_SHOWN = 2,
    FRAMES_SHOWN = 8,
    INDENT = 6,
    WIDEST_NAME = 48,
};

static void put_line(const struct terminal *terminal, enum style style, int indent, char *text)
{
    g_autofree char *safe = safe_text(text);
    g_free(text);
    fprintf(terminal->stream, "%*s", indent, "");
    terminal_put_wrapped(terminal, style, safe, (size_t)indent, (size_t)indent + 2);
}

static char *name_of(const Table *frames, size_t row)
{
    g_autofree char *safe = safe_text(table_cell_named(frames, row, "function").text);
    return g_strconcat(safe, table_cell_named(frames, row, "inlined").integer ? " (inlined)" : "",
                       NULL);
}

static char *place_of(const Table *frames, size_t row)
{
    struct value file = table_cell_named(frames, row, "file");
    struct value module = table_cell_named(frames, row, "module");
    if (file.type == VALUE_NULL)
        return safe_text(module.type == VALUE_TEXT ? module.text : "");
    g_autofree char *safe = safe_text(file.text);
    return g_strdup_printf("%s:%" PRId64, safe,
                           (int64_t)table_value_number(table_cell_named(frames, row, "line")));
}

static bool is_in_c_library(const Table *frames, size_t row)
{
    struct value module = table_cell_named(frames, row, "module");
    return module.type == VALUE_TEXT && g_str_has_prefix(module.text, "libc.so");
}

static bool is_slight(const Table *table, size_t row)
{
    return table_value_number(table_cell_named(table, row, "share")) <
           LEAST_PART * table_value_number(table_cell_named(table, 0, "share"));
}

/* Unless it shows `all`, it starts at the call into the C library, and stops after a few. */
static void print_frames(const struct terminal *terminal, const Table *frames, bool all)
{
    size_t first = 0;
    while (!all && first + 1 < frames->row_count && is_in_c_library(frames, first) &&
           is_in_c_library(frames, first + 1))
        first++;
    size_t past = all ? frames->row_count : MIN(frames->row_count, first + FRAMES_SHOWN);
    size_t room = MAX(terminal->width, 40) - INDENT - 2;
    size_t width = 0;
    for (size_t row = first; row < past; row++) {
        g_autofree char *name = name_of(frames, row);
        width = MAX(width, MIN(terminal_width_of(name), MIN(WIDEST_NAME, room / 2)));
    }
    for (size_t row = first; row < past; row++) {
        g_autofree char *name = name_of(frames, row);
        g_autofree char *place = place_of(frames, row);
        g_autofree char *fitted_name =
            terminal_shorten(terminal, name, terminal->width == SIZE_MAX ? SIZE_MAX : width);
        g_autofree char *fitted_place = terminal_shorten(terminal, place, room - width);
        int padding = *place ? (int)(width - MIN(width, terminal_width_of(fitted_name))) + 2 : 0;
        fprintf(terminal->stream, "%*s%s%*s", INDENT, "", fitted_name, padding, "");
        terminal_put(terminal, STYLE_FAINT, fitted_place);
        fputc('\n', terminal->stream);
    }
    if (past < frames->row_count)
        put_line(terminal, STYLE_FAINT, INDENT,
                 g_strdup_printf("and %zu more", frames->row_count - past));
}

static char *amount_of(const Table *table, size_t row, const char *noun)
{
    uint64_t count = (uint64_t)table_cell_named(table, row, "count").integer;
    struct value seconds = table_cell_named(table, row, "wait_s");
    return g_strdup_printf(
        "%s, %s%s%s %s%s",
        readable_share(table_value_number(table_cell_named(table, row, "share"))).text,
        seconds.type == VALUE_NULL ? "" : readable_seconds(seconds.real).text,
        seconds.type == VALUE_NULL ? "" : " in ", readable_count(count).text, noun, plural(count));
}

static void print_stacks(const struct terminal *terminal, struct value stacks, const char *lead,
                         const char *noun, size_t limit)
{
    size_t count = stacks.type == VALUE_TABLE ? stacks.table->row_count : 0;
    bool all = limit == SIZE_MAX;
    size_t row = 0;
    for (; row < MIN(count, limit) && (all || !is_slight(stacks.table, row)); row++) {
        g_autofree char *amount = amount_of(stacks.table, row, noun);
        put_line(terminal, STYLE_PLAIN, 2, g_strdup_printf("%s (%s):", lead, amount));
        print_frames(terminal, table_cell_named(stacks.table, row, "frames").table, all);
    }
    if (count > row)
        put_line(terminal, STYLE_FAINT, 2,
                 g_strdup_printf("%s %zu more stack%s; --limit 0 shows all.", lead, count - row,
                                 plural(count - row)));
}

static void print_row(const struct terminal *terminal, const Table *rows, size_t row, size_t limit)
{
    struct value lock = table_cell_named(rows, row, "lock");
    struct value file = table_cell_named(rows, row, "mapped_file");
    const char *remark =
        table_value_number(table_cell_named(rows, row, "sampled")) != 0 ? " (stacks sampled)" : "";
    fputc('\n', terminal->stream);
    if (lock.type == VALUE_TEXT) {
        put_line(terminal, STYLE_STRONG, 0, g_strconcat(lock.text, remark, NULL));
        print_stacks(terminal, table_cell_named(rows, row, "waiters"), "waited for in", "wait",
                     limit);
        print_stacks(terminal, table_cell_named(rows, row, "wakers"), "released in", "wait", limit);
    } else if (file.type == VALUE_TEXT) {
        put_line(terminal, STYLE_STRONG, 0, g_strdup(file.text));
        print_stacks(terminal, table_cell_named(rows, row, "stacks"), "read in", "fault", limit);
    } else {
        g_autofree char *amount = amount_of(rows, row, "wait");
        put_line(
            terminal, STYLE_STRONG, 0,
            g_strdup_printf("%s: %s%s", table_cell_named(rows, row, "kind").text, amount, remark));
        print_frames(terminal, table_cell_named(rows, row, "frames").table, limit == SIZE_MAX);
    }
}

static bool is_condition(const Table *rows, size_t row)
{
    return table_find_column(rows, "lock") >= 0 &&
           g_str_equal(table_cell_named(rows, row, "kind").text, "condition");
}

void text_stacks_print(const struct terminal *terminal, const Table *rows, size_t limit)
{
    bool all = limit == SIZE_MAX;
    bool has_contention =
        !is_condition(rows, 0) && table_value_number(table_cell_named(rows, 0, "share")) >= 0.01;
    for (size_t row = 0; row < MIN(rows->row_count, all ? limit : MIN(limit, ROWS_SHOWN)); row++)
        if (all || (!is_slight(rows, row) && !(is_condition(rows, row) && has_contention)))
            print_row(terminal, rows, row, all ? limit : STACKS_SHOWN);
}
