#include "profiler/output/text/text_instructions.h"

#include <inttypes.h>

#include "base/readable.h"
#include "base/safe_text.h"

#define HOT_PART 0.05 /* of the listing */
#define SKID_NOTE                                                                                  \
    "A sample shows the instruction after the one that was running, or a few later. ^ marks "      \
    "where "                                                                                       \
    "the one above is the likely cause, since it goes to memory or is slow in itself."

enum {
    CONTEXT = 4,
    SHORT_LISTING = 60,
    SHARE_WIDTH = 7,
    DEEPEST_LOOP = 6,
    INSTRUCTION_WIDTH = 36,
};

struct printing {
    const struct terminal *terminal;
    const Table *rows;
    size_t first_share; /* the column; all behind it are shares too */
    int offset_width, loop_width, margin;
    double weight;
};

static double number_in(const Table *rows, size_t row, const char *column)
{
    return table_value_number(table_cell_named(rows, row, column));
}

static const char *text_in(const Table *rows, size_t row, const char *column)
{
    struct value value = table_cell_named(rows, row, column);
    return value.type == VALUE_TEXT ? value.text : NULL;
}

static char *title_of(const struct printing *printing, size_t column)
{
    const char *name = table_column(printing->rows, column)->name;
    g_autofree char *event = g_strndup(name, strlen(name) - strlen("_share"));
    return safe_text(column == printing->first_share ? "Self" : event);
}

static int width_of(const struct printing *printing, size_t column)
{
    g_autofree char *title = title_of(printing, column);
    return MAX((int)terminal_width_of(title), SHARE_WIDTH);
}

/* Takes `line`. */
static void put_line(const struct printing *printing, enum style style, GString *line)
{
    g_autofree char *raw = g_strchomp(g_string_free(line, false));
    g_autofree char *safe = safe_text(raw);
    size_t width = printing->terminal->width;
    if (terminal_width_of(safe) > width && width < (size_t)g_utf8_strlen(safe, -1))
        *g_utf8_offset_to_pointer(safe, (glong)width) = '\0';
    terminal_put(printing->terminal, style, safe);
    fputc('\n', printing->terminal->stream);
}

static void append_loops(const struct printing *printing, GString *line, size_t row, bool is_own)
{
    static const char *const marks[][3] = {{"|", ",", "`"}, {"│", "┌", "└"}};
    int depth = (int)number_in(printing->rows, row, "loop_depth");
    bool starts = number_in(printing->rows, row, "starts_loop") != 0;
    bool ends = number_in(printing->rows, row, "ends_loop") != 0;
    depth = MIN(depth - (starts && !is_own), printing->loop_width);
    for (int level = 1; level <= printing->loop_width; level++) {
        size_t mark = !is_own || level < depth ? 0 : starts ? 1 : ends ? 2 : 0;
        g_string_append(line, level <= depth ? marks[printing->terminal->unicode][mark] : " ");
    }
    g_string_append_c(line, ' ');
}

static void append_place(GString *line, const Table *rows, size_t row)
{
    const char *inlined = text_in(rows, row, "inlined_from");
    g_autofree char *name = g_path_get_basename(text_in(rows, row, "file"));
    g_string_append_printf(line, "%s:%.0f%s%s", name, number_in(rows, row, "line"),
                           inlined ? " in " : "", inlined ? inlined : "");
}

static void print_source(const struct printing *printing, size_t row)
{
    g_autofree char *source = g_strdup(text_in(printing->rows, row, "source"));
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%*s", printing->margin, "");
    append_loops(printing, line, row, false);
    append_place(line, printing->rows, row);
    g_string_append_printf(line, "  %s", g_strchug(g_strdelimit(source, "\t", ' ')));
    put_line(printing, STYLE_FAINT, line);
}

/* A line whose source cannot be read is not worth a row, and stands beside its instruction. */
static void print_instruction(const struct printing *printing, size_t row, bool with_place)
{
    const Table *rows = printing->rows;
    const char *instruction = text_in(rows, row, "instruction");
    const char *target = text_in(rows, row, "target");
    GString *line = g_string_new(NULL);
    for (size_t column = printing->first_share; column < rows->columns->len; column++) {
        double share = table_value_number(table_cell(rows, row, column));
        g_string_append_printf(line, "%*s  ", width_of(printing, column),
                               share > 0 ? readable_share(share).text : "");
    }
    g_string_append_printf(line, "%*" PRIx64 " %c", printing->offset_width,
                           (uint64_t)table_cell_named(rows, row, "offset").integer,
                           number_in(rows, row, "skid") != 0 ? '^' : ' ');
    append_loops(printing, line, row, true);
    g_autofree char *text = g_strconcat(instruction ? instruction : "(its code was not kept)",
                                        target ? " <" : NULL, target, ">", NULL);
    g_string_append_printf(line, "  %-*s  ", INSTRUCTION_WIDTH, text);
    if (with_place)
        append_place(line, rows, row);
    bool is_hot = number_in(rows, row, "self_share") > HOT_PART * printing->weight;
    put_line(printing, is_hot ? STYLE_STRONG : STYLE_PLAIN, line);
}

static void print_heading(struct printing *printing)
{
    const Table *rows = printing->rows;
    for (size_t row = 0; row < rows->row_count; row++) {
        uint64_t offset = (uint64_t)table_cell_named(rows, row, "offset").integer;
        printing->offset_width = MAX(printing->offset_width, (int)(g_bit_storage(offset) + 3) / 4);
        printing->loop_width =
            CLAMP((int)number_in(rows, row, "loop_depth"), printing->loop_width, DEEPEST_LOOP);
        printing->weight += number_in(rows, row, "self_share");
    }
    GString *line = g_string_new(NULL);
    for (size_t column = printing->first_share; column < rows->columns->len; column++) {
        g_autofree char *title = title_of(printing, column);
        g_string_append_printf(line, "%*s  ", width_of(printing, column), title);
    }
    g_string_append_printf(line, "%*s  ", printing->offset_width, "Offset");
    printing->margin = (int)line->len;
    g_string_append_printf(line, "%*s   Instruction, in %s", printing->loop_width, "",
                           text_in(rows, 0, "module"));
    put_line(printing, STYLE_STRONG, line);
}

static bool *choose_rows(const struct printing *printing, bool all)
{
    const Table *rows = printing->rows;
    bool *is_shown = g_new0(bool, rows->row_count);
    for (size_t row = 0; row < rows->row_count; row++) {
        bool is_sampled = number_in(rows, row, "self_share") > 0.005 * printing->weight;
        if (all || is_sampled || rows->row_count <= SHORT_LISTING)
            for (size_t i = row - MIN(row, CONTEXT); i <= row + CONTEXT && i < rows->row_count; i++)
                is_shown[i] = true;
    }
    return is_shown;
}

static bool has_same_line(const Table *rows, size_t row)
{
    return text_in(rows, row, "file") == text_in(rows, row - 1, "file") &&
           number_in(rows, row, "line") == number_in(rows, row - 1, "line");
}

static void print_notes(const struct printing *printing, const bool *is_shown)
{
    const Table *rows = printing->rows;
    g_autoptr(GString) notes = g_string_new(NULL);
    size_t hidden = 0;
    double hidden_share = 0;
    bool has_skid = false;
    for (size_t row = 0; row < rows->row_count; row++) {
        hidden += !is_shown[row];
        hidden_share += is_shown[row] ? 0 : number_in(rows, row, "self_share");
        has_skid |= number_in(rows, row, "skid") != 0;
        const char *file = text_in(rows, row, "file");
        g_autofree char *name = g_path_get_basename(file ? file : text_in(rows, row, "module"));
        g_autofree char *safe_name = safe_text(name);
        g_autofree char *remark =
            g_strconcat(safe_name, ": ", text_in(rows, row, "remark"), ".\n", NULL);
        if (is_shown[row] && text_in(rows, row, "remark") && text_in(rows, row, "instruction") &&
            !strstr(notes->str, remark))
            g_string_append(notes, remark);
    }
    if (hidden)
        g_string_append_printf(notes,
                               "%s more instructions, with %s together; --limit 0 shows all.\n",
                               readable_count(hidden).text, readable_share(hidden_share).text);
    g_auto(GStrv) lines =
        g_strsplit(g_string_append(notes, has_skid ? SKID_NOTE : "")->str, "\n", -1);
    for (char **line = lines; *line && **line; line++)
        terminal_put_wrapped(printing->terminal, STYLE_FAINT, *line, 0, 0);
}

void text_instructions_print(const struct terminal *terminal, const Table *rows, bool all)
{
    struct printing printing = {terminal, rows, (size_t)table_find_column(rows, "self_share"),
                                (int)strlen("Offset")};
    print_heading(&printing);
    g_autofree bool *is_shown = choose_rows(&printing, all);
    for (size_t row = 0; row < rows->row_count; row++) {
        if (!is_shown[row])
            continue;
        bool follows_gap =
            (row > 0 && !is_shown[row - 1]) || number_in(rows, row, "follows_gap") != 0;
        if (follows_gap) {
            fprintf(terminal->stream, "%*s", printing.margin - (int)strlen("...  "), "");
            terminal_put(terminal, STYLE_FAINT, "...\n");
        }
        bool starts_line =
            text_in(rows, row, "file") && (row == 0 || follows_gap || !has_same_line(rows, row));
        bool has_source = text_in(rows, row, "source");
        if (starts_line && has_source)
            print_source(&printing, row);
        print_instruction(&printing, row, starts_line && !has_source);
    }
    print_notes(&printing, is_shown);
}
