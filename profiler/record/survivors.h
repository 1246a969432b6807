/* The processes that outlive a command. One that idles is a daemon; one that works was cut off. */
#pragma once

#include "profiler/trace/etl.h"

/* Watches those of `pids` that still run for a moment, and tells the trace. Returns their number.
 */
unsigned survivors_write(EtlWriter *writer, const GArray *pids);
