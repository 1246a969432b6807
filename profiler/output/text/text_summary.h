/* The head of a report: what ran where, for how long, and whether the samples can be trusted. */
#pragma once

#include "profiler/analysis/findings/assessment.h"
#include "profiler/output/text/terminal.h"

void text_summary_print(const struct terminal *terminal, const Profile *profile,
                        const Assessment *assessment);

/* The same with only the codes of the notes, where a table follows. */
void text_summary_print_briefly(const struct terminal *terminal, const Profile *profile,
                                const Assessment *assessment);

void text_summary_verdict(const struct terminal *terminal, const Assessment *assessment);

/* Those of at least this severity, each behind an empty line. */
void text_summary_findings(const struct terminal *terminal, const Assessment *assessment,
                           enum verdict least);
