/* A raw record's type and fields, as far as we can decode them, for `dump`. */
#pragma once

#include <jansson.h>

#include "profiler/trace/etl.h"

/* Such as "SampledProfile", "Truecycle/Mapping", "0x010A" or a GUID with an opcode. */
char *record_fields_type_name(const struct etl_record *record);

/* An object. Addresses are hex text, since JSON numbers cannot hold them. */
json_t *record_fields(const struct etl_record *record);
