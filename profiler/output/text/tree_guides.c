#include "profiler/output/text/tree_guides.h"

static size_t depth_of(const Table *table, size_t column, size_t row)
{
    return (size_t)table_cell(table, row, column).integer;
}

static bool *find_later_siblings(const Table *table, size_t column, size_t rows)
{
    bool *has_later = g_new0(bool, rows + 1);
    g_autoptr(GArray) seen = g_array_new(false, true, sizeof(bool));
    for (size_t row = rows; row-- > 0;) {
        size_t depth = depth_of(table, column, row);
        g_array_set_size(seen, (guint)depth + 1);
        has_later[row] = g_array_index(seen, bool, depth);
        g_array_index(seen, bool, depth) = true;
    }
    return has_later;
}

GPtrArray *tree_guides(const Table *table, size_t depth_column, size_t rows, bool unicode,
                       bool every_level)
{
    static const char *const shapes[2][4] = {{"+- ", "`- ", "|  ", "   "},
                                             {"├─ ", "└─ ", "│  ", "   "}};
    g_autofree bool *has_later = find_later_siblings(table, depth_column, rows);
    g_autoptr(GPtrArray) inherited = g_ptr_array_new_with_free_func(g_free); /* by depth */
    GPtrArray *guides = g_ptr_array_new_with_free_func(g_free);

    for (size_t row = 0; row < rows; row++) {
        size_t depth = depth_of(table, depth_column, row);
        bool branches = every_level ? depth > 0 : has_later[row] || depth < inherited->len;
        g_ptr_array_set_size(inherited, (gint)depth);
        const char *above = depth ? inherited->pdata[depth - 1] : "";

        g_ptr_array_add(guides,
                        g_strconcat(above, branches ? shapes[unicode][!has_later[row]] : "", NULL));
        g_ptr_array_add(
            inherited,
            g_strconcat(above, branches ? shapes[unicode][2 + !has_later[row]] : "", NULL));
    }
    return guides;
}
