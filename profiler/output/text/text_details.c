#include "profiler/output/text/text_details.h"

#include <inttypes.h>

#include "base/readable.h"
#include "base/safe_text.h"

enum {
    MARGIN_WIDTH = 25
};

#define HOT_SHARE 0.05

static const char *text_or(struct value value, const char *otherwise)
{
    return value.type == VALUE_TEXT ? value.text : otherwise;
}

static struct readable share_or_blank(struct value value)
{
    return table_value_number(value) > 0 ? readable_share(value.real) : (struct readable){""};
}

static void print_file_heading(const struct terminal *terminal, const Table *rows, size_t row)
{
    const char *remark = text_or(table_cell_named(rows, row, "remark"), NULL);
    g_autofree char *heading =
        g_strconcat(text_or(table_cell_named(rows, row, "file"), "Unknown file"),
                    remark ? ": " : "", remark, NULL);
    g_autofree char *safe = safe_text(heading);
    terminal_put_wrapped(terminal, remark ? STYLE_WARNING : STYLE_STRONG, safe, 0, 2);
    terminal_put(terminal, STYLE_STRONG, "   Self    Total   Line\n");
}

void text_details_source(const struct terminal *terminal, const Table *rows)
{
    for (size_t row = 0; row < rows->row_count; row++) {
        int64_t number = (int64_t)table_value_number(table_cell_named(rows, row, "line"));
        if (row == 0 || table_value_compare(table_cell_named(rows, row, "file"),
                                            table_cell_named(rows, row - 1, "file")) != 0)
            print_file_heading(terminal, rows, row);
        else if (number != (int64_t)table_value_number(table_cell_named(rows, row - 1, "line")) + 1)
            terminal_put(terminal, STYLE_FAINT, "                    ...\n");

        g_autoptr(GString) source =
            g_string_new(text_or(table_cell_named(rows, row, "source"), ""));
        g_string_replace(source, "\t", "    ", 0);
        g_autofree char *safe = safe_text(source->str);
        g_autofree char *fitted =
            terminal_shorten(terminal, safe, MAX(terminal->width, MARGIN_WIDTH + 8) - MARGIN_WIDTH);
        struct value total = table_cell_named(rows, row, "total_share");
        g_autofree char *line =
            g_strdup_printf("%7s  %7s %6" PRId64 "  %s",
                            share_or_blank(table_cell_named(rows, row, "self_share")).text,
                            share_or_blank(total).text, number, fitted);
        terminal_put(terminal, table_value_number(total) >= HOT_SHARE ? STYLE_STRONG : STYLE_PLAIN,
                     g_strchomp(line));
        fputc('\n', terminal->stream);
    }
}

void text_details_places(const struct terminal *terminal, const Table *modules, size_t limit)
{
    for (size_t row = 0; row < MIN(modules->row_count, limit); row++) {
        const char *tried = text_or(table_cell_named(modules, row, "tried"), NULL);
        if (!tried || table_cell_named(modules, row, "names_problem").type == VALUE_NULL)
            continue;
        g_autofree char *heading =
            g_strconcat("Tried for ", table_cell_named(modules, row, "module").text, ":", NULL);
        g_autofree char *safe_heading = safe_text(heading);
        fputc('\n', terminal->stream);
        terminal_put_wrapped(terminal, STYLE_STRONG, safe_heading, 0, 2);

        g_auto(GStrv) places = g_strsplit(tried, "\n", -1);
        for (char **place = places; *place && **place; place++) {
            g_autofree char *safe = safe_text(*place);
            fputs("  ", terminal->stream);
            terminal_put_wrapped(terminal, STYLE_PLAIN, safe, 2, 4);
        }
    }
}
