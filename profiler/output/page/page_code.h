/* The instructions of a page's heaviest functions, and on request their source. */
#pragma once

#include "profiler/output/page/page.h"

/* Adds "listings". No line of source is in it without `with_source`. */
void page_code_describe(const Profile *profile, struct selection selection, bool with_source,
                        json_t *description);
