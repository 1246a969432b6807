/*
 * Joins the counters to QEMU's x86 emulation, which must run with -icount and a fixed shift.
 *
 * To stop at an overflow, the CPU's budget of instructions is cut short. So no timer is needed, and
 * a halted CPU counts nothing.
 */
#include "qemu/osdep.h"

#include "cpu.h"
#include "hw/i386/apic_internal.h"
#include "qemu/error-report.h"
#include "qemu/main-loop.h"
#include "registers.h"
#include "sysemu/cpu-timers.h"

struct hooked_cpu {
    struct vpmu pmu;
    bool is_running;
    int64_t counted; /* the instruction count up to which the counters are right */
};

/* NULL if it has no PMU. */
static struct hooked_cpu *hooked(CPUX86State *env)
{
    static struct vpmu_settings settings;
    static struct hooked_cpu cpus[32];
    const char *text = settings.version ? NULL : getenv("VPMU");
    if (text && !vpmu_settings_parse(text, &settings)) {
        error_report("the PMU's settings are wrong: %s", text);
        exit(1);
    }
    unsigned index = (unsigned)env_cpu(env)->cpu_index;
    if (!settings.version || index >= ARRAY_SIZE(cpus))
        return NULL;
    if (!cpus[index].pmu.settings)
        cpus[index].pmu = vpmu_counters_new(&settings, IS_AMD_CPU(env), index);
    return &cpus[index];
}

/* Exact between blocks of code, and in the last instruction of one. */
static int64_t instructions_so_far(CPUX86State *env)
{
    CPUState *state = env_cpu(env);
    uint32_t could_do_io = state->can_do_io;
    state->can_do_io = 1; /* or QEMU refuses to tell */
    int64_t count = icount_get_raw();
    state->can_do_io = could_do_io;
    return count;
}

static void catch_up(CPUX86State *env, struct hooked_cpu *cpu)
{
    int64_t done = instructions_so_far(env) - cpu->counted;
    if (done > 0) {
        cpu->counted += done;
        vpmu_counters_advance(&cpu->pmu, done);
    }
}

/* Must follow instructions_so_far(), which settles the budget that was used. */
static void cut_budget(CPUX86State *env, const struct hooked_cpu *cpu)
{
    CPUState *state = env_cpu(env);
    int64_t leeway = vpmu_counters_leeway(&cpu->pmu);
    if (leeway < state->icount_budget) {
        state->icount_budget = leeway;
        cpu_neg(state)->icount_decr.u16.low = (uint16_t)MIN(leeway, UINT16_MAX);
        state->icount_extra = leeway - cpu_neg(state)->icount_decr.u16.low;
    }
}

/* Linux always asks for an NMI. Intel's CPUs then mask the interrupt, and AMD's do not. */
static void interrupt(CPUX86State *env, bool then_mask)
{
    qemu_mutex_lock_iothread();
    uint32_t *entry = &APIC_COMMON(env_archcpu(env)->apic_state)->lvt[APIC_LVT_PERFORM];
    if (!(*entry & APIC_LVT_MASKED))
        cpu_interrupt(env_cpu(env), CPU_INTERRUPT_NMI);
    *entry |= then_mask ? APIC_LVT_MASKED : 0;
    qemu_mutex_unlock_iothread();
}

void vpmu_hook_cpuid(CPUX86State *env, uint32_t number, uint32_t subleaf, uint32_t *eax,
                     uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
    const struct hooked_cpu *cpu = hooked(env);
    struct vpmu_leaf leaf = {*eax, *ebx, *ecx, *edx};
    if (!cpu)
        return;
    vpmu_registers_amend_cpuid(&cpu->pmu, number, subleaf, &leaf);
    *eax = leaf.eax;
    *ebx = leaf.ebx;
    *ecx = leaf.ecx;
    *edx = leaf.edx;
}

void vpmu_hook_enter(CPUX86State *env)
{
    struct hooked_cpu *cpu = hooked(env);
    if (!cpu || cpu_in_exclusive_context(env_cpu(env))) /* a single atomic step has no budget */
        return;
    cpu->is_running = true;
    cpu->pmu.in_user_space = env->hflags & HF_CPL_MASK;
    cpu->counted = instructions_so_far(env); /* leaves out the other CPUs' work */
    cut_budget(env, cpu);
}

void vpmu_hook_leave(CPUX86State *env)
{
    struct hooked_cpu *cpu = hooked(env);
    if (!cpu || !cpu->is_running)
        return;
    catch_up(env, cpu);
    cpu->is_running = false;
    if (cpu->pmu.interrupt_in == 0) {
        cpu->pmu.interrupt_in = -1;
        interrupt(env, !cpu->pmu.is_amd);
    }
}

void vpmu_hook_privilege(CPUX86State *env, int level)
{
    struct hooked_cpu *cpu = current_cpu == env_cpu(env) ? hooked(env) : NULL;
    if (!cpu || !cpu->is_running || cpu->pmu.in_user_space == (level != 0))
        return;
    catch_up(env, cpu);
    cpu->pmu.in_user_space = level != 0;
    cut_budget(env, cpu);
}

static struct hooked_cpu *up_to_date(CPUX86State *env)
{
    struct hooked_cpu *cpu = hooked(env);
    if (cpu) {
        catch_up(env, cpu);
        cut_budget(env, cpu);
    }
    return cpu;
}

bool vpmu_hook_rdmsr(CPUX86State *env, uint64_t *value)
{
    struct hooked_cpu *cpu = up_to_date(env);
    return cpu && vpmu_registers_read(&cpu->pmu, (uint32_t)env->regs[R_ECX], value);
}

bool vpmu_hook_wrmsr(CPUX86State *env, uint64_t value)
{
    struct hooked_cpu *cpu = up_to_date(env);
    if (!cpu || !vpmu_registers_write(&cpu->pmu, (uint32_t)env->regs[R_ECX], value))
        return false;
    cut_budget(env, cpu);
    return true;
}

bool vpmu_hook_rdpmc(CPUX86State *env)
{
    const struct hooked_cpu *cpu = up_to_date(env);
    uint64_t value;
    if (!cpu || !vpmu_registers_read_counter(&cpu->pmu, (uint32_t)env->regs[R_ECX], &value))
        return false;
    env->regs[R_EAX] = (uint32_t)value;
    env->regs[R_EDX] = value >> 32;
    return true;
}
