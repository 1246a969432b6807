/* Cells that the samples and switches tables have only for WPA's profiles, in WPA's spelling. */
#pragma once

#include "profiler/analysis/model/profile.h"
#include "profiler/analysis/query/table.h"

typedef struct wpa_cells WpaCells;

WpaCells *wpa_cells_new(const Profile *profile);
void wpa_cells_free(WpaCells *cells);

/* `name (pid)`. It lasts as long as `cells`. */
struct value wpa_cells_process(WpaCells *cells, uint32_t thread, const char *name);

/* [Root]/module!function/..., or n/a for stack 0. */
struct value wpa_cells_stack(const Profile *profile, uint32_t stack, GString *scratch);

/* The thread's entry point: the outermost frame beyond the system's start-up code. */
struct value wpa_cells_start(WpaCells *cells, uint32_t thread, bool module);
