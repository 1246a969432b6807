#pragma once

#include <glib.h>

GBytes *gzipped(const GByteArray *bytes);
