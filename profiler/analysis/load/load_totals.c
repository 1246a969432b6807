#include "profiler/analysis/load/load_totals.h"

static void load_loss(Profile *profile, const struct meta_loss *loss, uint64_t time)
{
    struct losses *losses = &profile->sampling.losses;
    uint64_t since = time - MIN(loss->duration, time);
    losses->first_time = losses->samples + losses->records ? MIN(losses->first_time, since) : since;
    losses->last_time = time;
    *(loss->samples ? &losses->samples : &losses->records) += loss->count;
    if (loss->samples) {
        losses->of_samples.usual += loss->period ? 0 : loss->count;
        losses->of_samples.own += loss->count * loss->period;
    }
    (void)PROFILE_ADD(profile->sampling.lost_spans, (struct span){since, time});
}

static void load_dropped(struct extent *extent, const struct meta_dropped *dropped, uint64_t time)
{
    if (!extent->dropped.inherited) {
        extent->dropped.inherited = dropped->inherited;
        extent->dropped_at = time;
    }
    extent->dropped.details |= dropped->details;
    extent->dropped.brisk |= dropped->brisk;
}

void load_totals(Profile *profile, const struct meta *meta, uint64_t time)
{
    struct charges *charges = &profile->charges;
    switch (meta->kind) {
    case META_MACHINE:
        profile->machine = meta->machine;
        break;
    case META_RECORDING:
        profile->recording = meta->recording;
        break;
    case META_ORIGIN:
        profile->origin = meta->origin;
        break;
    case META_CPU_TIME:
        if (profile->tells.cpu_time) {
            charges->task_clock = meta->cpu_time.total;
            charges->untimed = (struct period_sum){0};
        }
        profile->sampling.frame_pointer_stacks = meta->cpu_time.frame_pointer_stacks;
        break;
    case META_USAGE:
        charges->user_time = meta->usage.user_time;
        charges->system_time = meta->usage.system_time;
        break;
    case META_SWITCHES_OFF:
        charges->switches_off_time = time;
        charges->switch_rate = meta->switches_off.rate;
        break;
    case META_DROPPED:
        load_dropped(&profile->extent, &meta->dropped, time);
        break;
    case META_COST:
        charges->cost = meta->cost;
        break;
    case META_LOSS:
        load_loss(profile, &meta->loss, time);
        break;
    case META_THROTTLE:
        profile->sampling.losses.throttles += meta->throttle.source ? 0 : meta->throttle.count;
        profile->sampling.losses.throttled_time +=
            meta->throttle.source ? 0 : meta->throttle.duration;
        break;
    case META_FAULTS:
        profile->paging.fault_totals.minor += meta->faults.minor;
        profile->paging.fault_totals.major += meta->faults.major;
        break;
    case META_MARKS_FULL:
        profile->marking.marks_were_full = true;
        break;
    case META_WINDOW:
        profile->extent.window = meta->window;
        break;
    case META_SERIES:
        profile->extent.series = meta->series;
        break;
    case META_GAP:
        profile->extent.missing += meta->gap.time;
        break;
    case META_WHOLE_RUN:
        profile->charges.whole_run = meta->whole_run;
        break;
    case META_SIZE_LIMIT:
        profile->extent.size_limit = meta->size_limit.bytes;
        break;
    case META_HIDDEN:
        profile->charges.hidden =
            (struct meta_hidden){profile->charges.hidden.time + meta->hidden.time,
                                 meta->hidden.processes, meta->hidden.name, meta->hidden.cause};
        break;
    case META_STOPS:
        charges->stops.held_time += meta->stops.held_time;
        charges->stops.doubtful_execs += meta->stops.doubtful_execs;
        charges->stops.cut_calls += meta->stops.cut_calls;
        charges->stops.unaccounted_time += meta->stops.unaccounted_time;
        charges->stops.was_killed |= meta->stops.was_killed;
        break;
    case META_LEFT_OUT:
        profile->extent.left_out = (struct meta_left_out){
            profile->extent.left_out.time + meta->left_out.time, meta->left_out.processes};
        break;
    case META_OUTLIVED:
        if (!profile->extent.outlived.at_work)
            profile->extent.outlived = meta->outlived;
        break;
    case META_PACER:
        profile->extent.pacer_status = meta->pacer.status;
        break;
    case META_CUT_SHORT:
        profile->extent.is_cut_short = true;
        break;
    case META_FINISHED:
        profile->file.finished = true;
        break;
    default:
        break;
    }
}
