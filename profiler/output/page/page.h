/*
 * One self-contained HTML file: the assets in page/, and the data that its load.js unpacks.
 *
 * The data is gzipped and in Base64, so no text from a trace is ever markup. It is the length of
 * a JSON description, that description, and then columns of numbers, seven bits to a byte.
 */
#pragma once

#include <jansson.h>

#include "profiler/analysis/compare/comparison.h"
#include "profiler/analysis/views/choice.h"
#include "profiler/output/page/frame_tree.h"
#include "profiler/output/page/page_cells.h"

/* With `with_source`, it holds lines of the files that the trace names as source. */
GBytes *page_of_trace(const Profile *profile, const struct selection *selection, bool with_source,
                      GError **error);
GBytes *page_of_comparison(const Comparison *comparison, const struct choice *choice,
                           GError **error);

/* For those two. */

struct page_series {
    const char *name;
    double unit; /* the weight of an amount of 1 */
    GArray *cells;
    bool of_leaves; /* its subjects are those of the tree */
};

/* Takes over `description`, and adds the tree's tables and the series to it. */
GBytes *page_assemble(json_t *description, FrameTree *tree, const struct page_series *series,
                      size_t count);
