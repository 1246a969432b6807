#include "pmu/arch.h"

#include <asm/perf_regs.h>
#include <cpuid.h>
#include <string.h>
#include <x86intrin.h>

#include "pmu/backend.h"
#include "pmu/cpu.h"
#include "pmu/events/generation.h"

enum {
    DWARF_RCX = 2,
    DWARF_RIP = 16,
    TSC_CALIBRATION_NS = 200000,
};

#define BITS(first, last) ((UINT64_C(2) << (last)) - (UINT64_C(1) << (first)))

const struct pmu_arch pmu_arch = {
    .register_mask =
        BITS(PERF_REG_X86_AX, PERF_REG_X86_IP) | BITS(PERF_REG_X86_R8, PERF_REG_X86_R15),
    .register_count = 17,
    .stack_pointer = 7,
    .program_counter = DWARF_RIP,
    .arguments = {5, 4, 1}, /* rdi, rsi, rdx */
    /* ax, bx, cx, dx, si, di, bp, sp, ip, r8 to r15 */
    .dwarf_number = {0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15},
};

/* The syscall instruction leaves its return address in rcx. No other call loses the stack. */
bool pmu_arch_is_leaving(const uint64_t *registers)
{
    return registers[DWARF_RCX] == registers[DWARF_RIP];
}

struct leaf {
    uint32_t eax, ebx, ecx, edx;
};

static struct leaf cpuid(uint32_t number)
{
    struct leaf leaf;
    __cpuid_count(number, 0, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
    return leaf;
}

static void copy_text(char *to, size_t size, const void *from, size_t length)
{
    g_autofree char *text = g_strndup(from, length);
    g_strlcpy(to, g_strstrip(text), size);
}

struct instant {
    uint64_t ns, tsc;
};

/* The tightest of a few tries, since an interrupt can fall between the two readings. */
static struct instant read_both_clocks(void)
{
    struct instant best = {0};
    uint64_t best_spread = UINT64_MAX;
    for (int i = 0; i < 4; i++) {
        uint64_t before = __rdtsc();
        uint64_t ns = pmu_now();
        uint64_t spread = __rdtsc() - before;
        if (spread < best_spread) {
            best = (struct instant){ns, before + spread / 2};
            best_spread = spread;
        }
    }
    return best;
}

static uint64_t measure_tsc_hz(void)
{
    struct instant start = read_both_clocks();
    struct instant end;
    do
        end = read_both_clocks();
    while (end.ns - start.ns < TSC_CALIBRATION_NS);
    return (uint64_t)((double)(end.tsc - start.tsc) * 1e9 / (double)(end.ns - start.ns));
}

static void count_counters(struct pmu_cpu *cpu, uint32_t highest_leaf)
{
    enum {
        AMD_EXTENDED_COUNTERS = 1 << 23
    };
    if (pmu_vendor_of(cpu) == PMU_VENDOR_AMD) {
        cpu->general_counters = cpuid(0x80000001).ecx & AMD_EXTENDED_COUNTERS ? 6 : 4;
    } else if (highest_leaf >= 0xA) {
        struct leaf pmu = cpuid(0xA);
        unsigned version = pmu.eax & 0xFF;
        cpu->general_counters = pmu.eax >> 8 & 0xFF;
        cpu->fixed_counters = version > 1 ? pmu.edx & 0x1F : 0;
        /* Some Core 2 CPUs do not report theirs. The kernel assumes the same. */
        if (version > 1 && !*cpu->hypervisor)
            cpu->fixed_counters = MAX(cpu->fixed_counters, 3);
    }
}

void pmu_arch_identify(struct pmu_cpu *cpu)
{
    struct leaf basic = cpuid(0);
    const uint32_t vendor[] = {basic.ebx, basic.edx, basic.ecx};
    copy_text(cpu->vendor, sizeof(cpu->vendor), vendor, sizeof(vendor));

    struct leaf version = cpuid(1);
    uint32_t family = version.eax >> 8 & 0xF;
    cpu->family = family == 0xF ? family + (version.eax >> 20 & 0xFF) : family;
    cpu->model = (version.eax >> 4 & 0xF) | (family >= 6 ? version.eax >> 12 & 0xF0 : 0);
    cpu->stepping = version.eax & 0xF;

    const struct leaf brand[] = {cpuid(0x80000002), cpuid(0x80000003), cpuid(0x80000004)};
    copy_text(cpu->name, sizeof(cpu->name), brand, sizeof(brand));

    if (version.ecx >> 31) {
        struct leaf hypervisor = cpuid(0x40000000);
        const uint32_t name[] = {hypervisor.ebx, hypervisor.ecx, hypervisor.edx};
        copy_text(cpu->hypervisor, sizeof(cpu->hypervisor), name, sizeof(name));
    }
    cpu->nominal_hz = measure_tsc_hz();
    count_counters(cpu, basic.eax);
}

void pmu_arch_run_instructions(uint64_t count)
{
    /* Twenty to a round, since an emulator pays for each branch. Each sub takes a cycle. */
    __asm__ volatile("1: .rept 9; sub %1, %0; nop; .endr; sub %1, %0; jnz 1b"
                     : "+r"(count)
                     : "r"(UINT64_C(2))
                     : "cc");
}
