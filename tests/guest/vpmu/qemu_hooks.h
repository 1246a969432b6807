/* The calls that build.sh inserts into QEMU. Its cpu.h includes this. Without $VPMU they do
 * nothing. */
#pragma once

void vpmu_hook_cpuid(CPUX86State *env, uint32_t number, uint32_t subleaf, uint32_t *eax,
                     uint32_t *ebx, uint32_t *ecx, uint32_t *edx);

/* Around each stretch for which a CPU runs. */
void vpmu_hook_enter(CPUX86State *env);
void vpmu_hook_leave(CPUX86State *env);

void vpmu_hook_privilege(CPUX86State *env, int level);

/* Each is false for a register that is not the PMU's. */
bool vpmu_hook_rdmsr(CPUX86State *env, uint64_t *value);
bool vpmu_hook_wrmsr(CPUX86State *env, uint64_t value);
bool vpmu_hook_rdpmc(CPUX86State *env);
