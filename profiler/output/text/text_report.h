/* A report on standard output: the summary, and then a view in the layout that it declares. */
#pragma once

#include "profiler/analysis/findings/assessment.h"
#include "profiler/analysis/views/view.h"

void text_report_print(const Profile *profile, const Assessment *assessment,
                       const struct view *view, const struct view_request *request,
                       const Table *rows, size_t limit);
