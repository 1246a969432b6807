/* What sampling needs to know of an architecture. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/task_event.h"

struct pmu_arch {
    uint64_t register_mask; /* for sample_regs_user */
    unsigned register_count;
    uint8_t stack_pointer, program_counter;    /* by DWARF number */
    uint8_t arguments[3];                      /* of a system call, by DWARF number */
    uint8_t dwarf_number[EVENT_MAX_REGISTERS]; /* of each register, in the order of a sample */
};

extern const struct pmu_arch pmu_arch;

/* Whether a thread whose stack is gone got there by exit or exec. Registers go by DWARF number. */
bool pmu_arch_is_leaving(const uint64_t *registers);

struct pmu_cpu;
void pmu_arch_identify(struct pmu_cpu *cpu);

/* Runs exactly this many instructions, an even number, at about two a cycle. */
void pmu_arch_run_instructions(uint64_t count);
