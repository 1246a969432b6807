#include "profiler/output/export/csv.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/safe_text.h"

static void put_field(const struct csv *csv, const char *guard, const char *text)
{
    if (!strpbrk(text, "\"\n") && !strstr(text, csv->delimiter)) {
        fputs(guard, csv->stream);
        fputs(text, csv->stream);
        return;
    }
    fprintf(csv->stream, "\"%s", guard);
    for (const char *quote; (quote = strchr(text, '"')); text = quote + 1) {
        fwrite(text, 1, (size_t)(quote + 1 - text), csv->stream);
        fputc('"', csv->stream);
    }
    fprintf(csv->stream, "%s\"", text);
}

static bool is_plain_ascii(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

/* Line breaks are data, and survive between quotes. */
static char *without_controls(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *raw = *line;
        *line = safe_text(raw);
    }
    return g_strjoinv("\n", lines);
}

static void put_text(const struct csv *csv, const char *text)
{
    g_autofree char *safe = is_plain_ascii(text) ? NULL : without_controls(text);
    text = safe ? safe : text;
    char first = text[strspn(text, " \n")];
    put_field(csv, first && strchr("=+-@", first) ? "'" : "", text);
}

static void put_number(const struct csv *csv, struct value value, size_t column)
{
    char text[400];
    enum unit unit = table_column(csv->shape, column)->unit;
    if (csv->formats && csv->formats[column].scale > 0) {
        g_snprintf(text, sizeof(text), "%.*f", csv->formats[column].decimals,
                   table_value_number(value) * csv->formats[column].scale);
    } else if (unit == UNIT_FLAG) {
        g_strlcpy(text, value.integer ? "true" : "false", sizeof(text));
    } else if (value.type == VALUE_INTEGER) {
        g_snprintf(text, sizeof(text), unit == UNIT_ADDRESS ? "0x%" PRIx64 : "%" PRId64,
                   value.integer);
    } else {
        /* Down to nanoseconds, but no more digits than a double has. */
        int decimals = (int)fmax(1, fmin(DBL_DIG - 1 - floor(log10(fabs(value.real))), 9));
        char *end = text + g_snprintf(text, sizeof(text), "%.*f", decimals, value.real);
        while (end[-1] == '0')
            end--;
        end[end[-1] == '.' ? -1 : 0] = '\0';
    }
    put_field(csv, "", text);
}

void csv_print_header(const struct csv *csv)
{
    for (guint i = 0; i < csv->shape->columns->len; i++) {
        fputs(i ? csv->delimiter : "", csv->stream);
        put_text(csv, table_column(csv->shape, i)->name);
    }
    fputs("\r\n", csv->stream);
}

void csv_print_row(void *context, const struct value *cells)
{
    struct csv *csv = context;
    guint count = csv->shape->columns->len;
    csv->rows++;
    if (ferror(csv->stream))
        return;
    for (guint i = 0; i < count; i++) {
        fputs(i ? csv->delimiter : "", csv->stream);
        if (cells[i].type == VALUE_TEXT)
            put_text(csv, cells[i].text);
        else if (cells[i].type != VALUE_NULL)
            put_number(csv, cells[i], i);
        else if (count == 1) /* readers skip an empty line */
            fputs("\"\"", csv->stream);
    }
    fputs("\r\n", csv->stream);
}
