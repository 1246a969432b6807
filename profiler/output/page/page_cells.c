#include "profiler/output/page/page_cells.h"

#include <math.h>

#include "profiler/analysis/views/selected_samples.h"

struct gathering {
    const struct cell_request *request;
    uint64_t resolution;
    size_t most;
    GArray *cells;
    struct pair_map instants; /* + 1, by step and subject, and thread */
};

static void add_row(void *context, const struct value *row)
{
    struct gathering *gathering = context;
    const struct cell_request *request = gathering->request;
    if (gathering->cells->len > gathering->most)
        return;
    uint64_t from = (uint64_t)row[0].integer;
    uint64_t until = (uint64_t)row[1].integer;
    struct cell cell = {from / gathering->resolution,
                        .amount = (uint64_t)llround(row[2].real / request->unit),
                        (uint32_t)row[3].integer,
                        request->subject(request->context, (uint32_t)row[4].integer,
                                         (uint32_t)row[5].integer, row[2].real),
                        1};
    if (!cell.subject)
        return;
    if (until - from >= gathering->resolution)
        cell.length = (until + gathering->resolution / 2) / gathering->resolution - cell.step;
    if (cell.length || gathering->resolution == CELLS_FINEST_NS) {
        g_array_append_val(gathering->cells, cell);
        return;
    }
    uint32_t *number =
        pair_map_slot(&gathering->instants, cell.step << 32 | cell.subject, cell.thread);
    if (!*number) {
        *number = g_array_append_val(gathering->cells, cell)->len;
        return;
    }
    g_array_index(gathering->cells, struct cell, *number - 1).amount += cell.amount;
    g_array_index(gathering->cells, struct cell, *number - 1).count++;
}

GArray *page_cells_gather(const Profile *profile, const struct cell_request *request,
                          uint64_t resolution, size_t most, GError **error)
{
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(struct cell));
    struct gathering gathering = {request, resolution, most, cells};
    struct query query = {.columns = {PLAIN("from_ns"), PLAIN("until_ns"), PLAIN("weight"),
                                      PLAIN("thread_index"), PLAIN("stack_id"), PLAIN("index")}};
    query_add_condition(&query, "part", COMPARE_EQUAL, integer_value(request->part));
    if (request->start)
        request->start(request->context, resolution);
    bool fits =
        selected_samples_visit(profile, &request->selection, &query, add_row, &gathering, error);
    pair_map_clear(&gathering.instants);
    return fits && cells->len <= most ? g_steal_pointer(&cells) : NULL;
}
