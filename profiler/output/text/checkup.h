/* The doctor's results as text, or as the JSON that goes with a bug report. */
#pragma once

#include "profiler/host/doctor.h"
#include "profiler/output/text/terminal.h"

void checkup_print_text(const struct terminal *terminal, const Checkup *checkup);
void checkup_print_json(FILE *stream, const Checkup *checkup);
