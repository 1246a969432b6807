/*
 * A trace as one OTLP request of profiles. It is in the JSON form, which goes by the names of
 * fields: their numbers have changed between versions of the protocol.
 *
 * There is a resource for each service and container, and in it a profile for each source.
 */
#pragma once

#include "profiler/analysis/findings/assessment.h"

struct otlp_options {
    GHashTable *labels; /* attributes of every resource, which replace our own */
    bool has_command_lines;
};

GBytes *otlp_build(const Profile *profile, const Assessment *assessment,
                   const struct otlp_options *options);
