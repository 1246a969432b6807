#include "unwind/rows.h"

#include <glib.h>

#include "base/bisect.h"

enum {
    MOST_BYTES_KEPT = 32 << 20
};

struct row {
    void *bytes; /* libunwind's own */
    size_t size;
    struct rule rule; /* RULE_NONE until it is first needed */
};

/* A row holds from the end of the stretch before, or from the start of the function. */
struct stretch {
    uint64_t end;
    struct row *row;
};

struct function {
    size_t count;
    struct stretch stretches[];
};

struct rows {
    const struct eh_tables *tables;
    GHashTable *distinct;  /* a set of rows */
    GHashTable *functions; /* by start */
    GArray *listed;        /* the stretches of the function at hand */
    size_t bytes_kept;
};

static guint row_hash(const void *key)
{
    const struct row *row = key;
    uint64_t hash = 0;
    for (size_t at = 0; at + sizeof(hash) <= row->size; at += sizeof(hash)) {
        uint64_t word;
        memcpy(&word, (const uint8_t *)row->bytes + at, sizeof(word));
        hash = hash * 31 + word;
    }
    return (guint)(hash ^ hash >> 32);
}

static gboolean row_equal(const void *one, const void *other)
{
    const struct row *a = one;
    const struct row *b = other;
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

static void row_free(void *row)
{
    g_free(((struct row *)row)->bytes);
    g_free(row);
}

Rows *rows_new(const struct eh_tables *tables)
{
    Rows *rows = g_new(Rows, 1);
    *rows = (Rows){tables, g_hash_table_new_full(row_hash, row_equal, row_free, NULL),
                   g_hash_table_new_full(NULL, NULL, NULL, g_free),
                   g_array_new(false, false, sizeof(struct stretch))};
    return rows;
}

void rows_free(Rows *rows)
{
    g_hash_table_unref(rows->distinct);
    g_hash_table_unref(rows->functions);
    g_array_unref(rows->listed);
    g_free(rows);
}

static int add_stretch(void *context, void *bytes, size_t size, uint64_t start, uint64_t end)
{
    Rows *rows = context;
    if (rows->bytes_kept > MOST_BYTES_KEPT)
        return -UNW_ENOMEM;
    struct row *row = g_hash_table_lookup(rows->distinct, &(struct row){bytes, size});
    if (!row) {
        row = g_new(struct row, 1);
        *row = (struct row){g_memdup2(bytes, size), size};
        g_hash_table_add(rows->distinct, row);
        rows->bytes_kept += sizeof(*row) + size;
    }
    rows->bytes_kept += sizeof(struct stretch);
    g_array_append_vals(rows->listed, &(struct stretch){end, row}, 1);
    return 0;
}

static const struct function *function_at(Rows *rows, Remote *remote, uint64_t start)
{
    struct function *function = g_hash_table_lookup(rows->functions, GSIZE_TO_POINTER(start));
    if (!function) {
        g_array_set_size(rows->listed, 0);
        remote_list_rows(remote, rows->tables, start, add_stretch, rows);
        function = g_malloc(sizeof(*function) + rows->listed->len * sizeof(struct stretch));
        for (function->count = 0; function->count < rows->listed->len; function->count++)
            function->stretches[function->count] =
                g_array_index(rows->listed, struct stretch, function->count);
        g_hash_table_insert(rows->functions, GSIZE_TO_POINTER(start), function);
    }
    return function;
}

const struct rule *rows_rule(Rows *rows, Remote *remote, uint64_t address, uint64_t *function_end)
{
    uint64_t start;
    if (!eh_tables_function_start(rows->tables, address, &start))
        return NULL;
    const struct function *function = function_at(rows, remote, start);
    size_t low = BISECT(i, function->count, function->stretches[i].end <= address);
    if (low == function->count)
        return NULL;

    struct row *row = function->stretches[low].row;
    if (row->rule.kind == RULE_NONE)
        row->rule = remote_learn_rule(remote, rows->tables, row->bytes);
    *function_end = function->stretches[function->count - 1].end;
    return &row->rule;
}
