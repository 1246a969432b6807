#include "profiler/output/page/page.h"

#include "profiler/output/export/gzip.h"
#include "profiler/output/export/json.h"
#include "profiler/trace/pack.h"

enum {
    MOST_NODES = 1200000,
    NODES_KEPT = 400000, /* of a larger tree, to which its leaves are then added */
};

/* The Makefile puts these files together from page/. */
#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n.byte 0\n.popsection")
EMBED(page_style, "page-bundle.css");
EMBED(page_script, "page-bundle.js");
__attribute__((visibility("hidden"))) extern const char page_style[], page_script[];

/* Every series weighs the same here, whatever its unit. */
static double prune(FrameTree *tree, const struct page_series *series, size_t count)
{
    g_autofree double *weights = g_new0(double, tree->leaves->len);
    double all = 0;
    for (const struct page_series *each = series; each < series + count; each++) {
        double total = 0;
        for (guint i = 0; each->of_leaves && i < each->cells->len; i++)
            total += (double)g_array_index(each->cells, struct cell, i).amount;
        for (guint i = 0; total > 0 && i < each->cells->len; i++)
            weights[g_array_index(each->cells, struct cell, i).subject] +=
                (double)g_array_index(each->cells, struct cell, i).amount / total;
        all += total > 0;
    }
    double shortened;
    g_autofree uint32_t *new_leaves = frame_tree_prune(tree, weights, NODES_KEPT, &shortened);
    for (const struct page_series *each = series; each < series + count; each++)
        for (guint i = 0; each->of_leaves && i < each->cells->len; i++)
            g_array_index(each->cells, struct cell, i).subject =
                new_leaves[g_array_index(each->cells, struct cell, i).subject];
    return shortened / MAX(all, 1);
}

/* Each text once, under its index. */
static json_t *index_in(json_t *list, GHashTable *known, const char *text)
{
    void *index;
    if (!g_hash_table_lookup_extended(known, text, NULL, &index)) {
        index = GSIZE_TO_POINTER(json_array_size(list));
        g_hash_table_insert(known, (void *)text, index);
        json_array_append_new(list, json_text(text ? text : ""));
    }
    return json_integer((json_int_t)GPOINTER_TO_SIZE(index));
}

static void describe_tree(json_t *description, const FrameTree *tree)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    json_t *texts = json_array();
    json_t *functions = json_array();
    json_t *places = json_array();
    for (guint i = 0; i < tree->functions->len; i++) {
        const struct tree_function *function = TREE_AT(tree, functions, tree_function, i);
        json_array_append_new(functions,
                              json_pack("[o, o, i, b, b, i]", json_text(i ? function->name : "all"),
                                        index_in(texts, known, function->module), function->kind,
                                        function->in_kernel, function->in_script, function->place));
    }
    for (guint i = 0; i < tree->places->len; i++)
        json_array_append_new(
            places,
            json_pack("[o, I]", index_in(texts, known, TREE_AT(tree, places, tree_place, i)->file),
                      (json_int_t)TREE_AT(tree, places, tree_place, i)->line));
    json_object_update_new(description,
                           json_pack("{s:o, s:o, s:o, s:i, s:i}", "texts", texts, "functions",
                                     functions, "places", places, "nodeCount", tree->nodes->len,
                                     "leafCount", tree->leaves->len));
}

static void pack_change(GByteArray *out, uint64_t before, uint64_t now)
{
    pack_varint(out, now >= before ? (now - before) * 2 : (before - now) * 2 - 1);
}

static void pack_tree(GByteArray *out, const FrameTree *tree)
{
    for (guint i = 0; i < tree->nodes->len; i++)
        pack_varint(out, i - TREE_AT(tree, nodes, tree_node, i)->parent);
    for (guint i = 0; i < tree->nodes->len; i++)
        pack_varint(out, (uint64_t)TREE_AT(tree, nodes, tree_node, i)->function * 2 +
                             TREE_AT(tree, nodes, tree_node, i)->is_inlined);
    for (guint i = 0; i < tree->leaves->len; i++)
        pack_change(out, i ? TREE_AT(tree, leaves, tree_leaf, i - 1)->node : 0,
                    TREE_AT(tree, leaves, tree_leaf, i)->node);
    for (guint i = 0; i < tree->leaves->len; i++)
        pack_varint(out, TREE_AT(tree, leaves, tree_leaf, i)->place);
}

/* Column by column, which compresses better. A new leaf is the next in number, and packs as 0. */
static void pack_cells(GByteArray *out, const GArray *array)
{
    const struct cell *cells = (const void *)array->data;
    for (guint i = 0; i < array->len; i++)
        pack_change(out, i ? cells[i - 1].step : 0, cells[i].step);
    for (guint i = 0; i < array->len; i++)
        pack_varint(out, cells[i].length);
    for (guint i = 0; i < array->len; i++)
        pack_varint(out, cells[i].amount);
    for (guint i = 0; i < array->len; i++)
        pack_varint(out, cells[i].count);
    for (guint i = 0; i < array->len; i++)
        pack_varint(out, cells[i].thread);
    for (guint i = 0, highest = 0; i < array->len; i++) {
        pack_varint(out, cells[i].subject == highest + 1 ? 0 : cells[i].subject);
        highest = MAX(highest, cells[i].subject);
    }
}

static char *script_hash(void)
{
    uint8_t digest[32];
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)page_script, -1);
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof(digest)});
    return g_base64_encode(digest, sizeof(digest));
}

/* The script comes first, so that it can tell when a file's data was cut off. */
static GBytes *wrap(const GByteArray *data)
{
    g_autoptr(GBytes) zipped = gzipped(data->data, data->len);
    g_autofree char *encoded =
        g_base64_encode(g_bytes_get_data(zipped, NULL), g_bytes_get_size(zipped));
    g_autofree char *hash = script_hash();
    char *page =
        g_strconcat("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                    "img-src data:; style-src 'unsafe-inline'; script-src 'sha256-",
                    hash,
                    "'\">\n"
                    "<title>truecycle</title>\n<link rel=\"icon\" href=\"data:,\">\n<style>\n",
                    page_style,
                    "</style>\n"
                    "<main><p>Loading. If this stays, JavaScript is off or the file is "
                    "incomplete.</p></main>\n"
                    "<script type=\"module\">",
                    page_script,
                    "</script>\n"
                    "<script type=\"application/octet-stream\" id=\"data\">",
                    encoded, "</script>\n</html>\n", NULL);
    return g_bytes_new_take(page, strlen(page));
}

GBytes *page_assemble(json_t *description, FrameTree *tree, const struct page_series *series,
                      size_t count)
{
    json_object_set_new(description, "shortened",
                        json_real(tree->nodes->len > MOST_NODES ? prune(tree, series, count) : 0));
    describe_tree(description, tree);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list,
                              json_pack("{s:o, s:f, s:i}", "name", json_text(series[i].name),
                                        "unit", series[i].unit, "length", series[i].cells->len));
    json_object_set_new(description, "series", list);

    g_autoptr(GByteArray) data = g_byte_array_new();
    g_autofree char *text = json_dumps(description, JSON_COMPACT);
    json_decref(description);
    pack_u32(data, (uint32_t)strlen(text));
    pack_bytes(data, text, strlen(text));
    pack_tree(data, tree);
    for (size_t i = 0; i < count; i++)
        pack_cells(data, series[i].cells);
    return wrap(data);
}
