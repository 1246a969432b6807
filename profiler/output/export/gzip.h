/* Compression for the formats that want it. */
#pragma once

#include <glib.h>

GBytes *gzipped(const void *bytes, size_t size);
