/* The most memory that one process of the target has had resident, by the kernel's account. */
#pragma once

#include "profiler/record/target/launch.h"
#include "profiler/trace/meta.h"

/* `living` is of pid_t. `exit` is NULL unless the target was a command and has ended. */
void peak_memory_write(EtlWriter *writer, const GArray *living, const struct command_exit *exit);
