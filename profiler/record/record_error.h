/* The errors of a recording. Two have the exit statuses that a shell would give. */
#pragma once

#include <glib.h>

#define RECORD_ERROR g_quark_from_static_string("record")

enum record_error {
    RECORD_ERROR_FAILED,
    RECORD_ERROR_NOT_TRACED,
    RECORD_ERROR_NOT_EXECUTABLE,
    RECORD_ERROR_NOT_FOUND,
};
