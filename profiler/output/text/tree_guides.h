/*
 * The lines that draw a tree in front of its rows. An only callee stands right below its caller,
 * so a stack 200 deep takes no more room than its branches need.
 */
#pragma once

#include "profiler/analysis/query/table.h"

/* A prefix for each of the first `rows` rows, which are in depth-first order. */
GPtrArray *tree_guides(const Table *table, size_t depth_column, size_t rows, bool unicode,
                       bool every_level);
