#include "profiler/analysis/load/load_abilities.h"

void load_abilities_begin(Profile *profile)
{
    profile->tells = (struct abilities){SYSTEM_WINDOWS, .kernel = true};
}

void load_abilities_apply_meta(Profile *profile, const struct meta *meta)
{
    struct abilities *tells = &profile->tells;
    /* Any record will do, since damage may have taken the first. Samples in the kernel must not be
     * called impossible then. */
    if (tells->system == SYSTEM_WINDOWS && profile->sampling.samples->len == 0) {
        tells->system = SYSTEM_LINUX;
        tells->cpu_time = tells->stack_roots = tells->names = tells->task_ends = true;
    }
    if (tells->system == SYSTEM_LINUX && meta->kind == META_RECORDING) {
        tells->kernel = meta->recording.kernel_sampled;
        tells->waits |= meta->recording.waits != 0;
        tells->wakers = meta->recording.waits && !*meta->recording.no_wakers;
        tells->faults |= meta->recording.faults != 0;
    } else if (tells->system == SYSTEM_LINUX && meta->kind == META_ABILITIES) {
        const struct meta_abilities *declared = &meta->abilities;
        *tells = (struct abilities){.system = SYSTEM_LINUX,
                                    .cpu_time = declared->cpu_time,
                                    .stack_roots = declared->stack_roots,
                                    .names = declared->names,
                                    .task_ends = declared->task_ends,
                                    .kernel = declared->kernel,
                                    .waits = declared->waits,
                                    .wakers = declared->wakers,
                                    .faults = declared->faults,
                                    .no_readings = declared->no_readings,
                                    .no_times = declared->no_times,
                                    .no_cpus = declared->no_cpus};
    }
}

void load_abilities_see(Profile *profile, enum etl_hook hook)
{
    profile->tells.waits |= hook == ETL_HOOK_SWITCH;
    profile->tells.wakers |= hook == ETL_HOOK_READY && !profile->recording.waits;
    profile->tells.faults |= hook == ETL_HOOK_HARD_FAULT;
}

enum frame_kind load_abilities_module_kind(const struct meta_module *module)
{
    if (module->id == KERNEL_MODULE_ID)
        return FRAME_KERNEL;
    if (g_str_equal(module->path, "[jit]"))
        return FRAME_GENERATED;
    return module->kind < FRAME_MARKER ? (enum frame_kind)module->kind : FRAME_NATIVE;
}
