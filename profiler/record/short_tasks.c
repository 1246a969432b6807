#include "profiler/record/short_tasks.h"

#include "base/time_units.h"
#include "pmu/planning/periods.h"

enum {
    /* Brisk sampling pays where over 3 % of the time would be missed. */
    PERIODS_FOR_AN_ENDED_TIMER = 16,
    /* In ended timers. A few helpers at a program's start are not worth it. */
    CREDIT_TO_BEGIN = 8,
    MOST_CREDIT = 10,
    MOST_BUSY_CPUS = 4,
    WINDOW_NS = 20 * MS,
    SHORTEST_REST_NS = 100 * MS,
};

static void judge_load(struct short_tasks *tasks, uint64_t work, uint64_t now)
{
    tasks->window_work += work;
    if (now - tasks->window_start < WINDOW_NS)
        return;
    tasks->is_too_busy = tasks->window_work > MOST_BUSY_CPUS * (now - tasks->window_start);
    tasks->window_start = now;
    tasks->window_work = 0;
}

static void rest_after_setback(struct short_tasks *tasks, uint64_t setbacks, uint64_t now)
{
    if (tasks->is_on && setbacks > tasks->setbacks) {
        tasks->had_setback = true;
        tasks->rest_until = now + tasks->rest;
        tasks->rest = MAX(tasks->rest * 2, SHORTEST_REST_NS);
    }
    tasks->setbacks = setbacks;
}

void short_tasks_judge(struct short_tasks *tasks, const struct kernel_work *work,
                       const struct converter_totals *totals, bool has_brisk_timer, uint64_t now)
{
    uint64_t each = PERIODS_FOR_AN_ENDED_TIMER * work->timer_period;
    uint64_t ended = totals->ended_timers - tasks->ended_timers;
    uint64_t sampled = work->sampled_time - tasks->sampled_time;
    uint64_t credit = tasks->credit + ended * each;
    tasks->credit = MIN(credit - MIN(sampled, credit), MOST_CREDIT * each);
    tasks->ended_timers = totals->ended_timers;
    tasks->sampled_time = work->sampled_time;
    judge_load(tasks, sampled + (tasks->is_on ? 0 : ended * MIN(work->timer_period, MS) / 4), now);
    rest_after_setback(tasks, totals->lost_samples + totals->throttles, now);
    /* An anchor costs less than that timer, so at a low rate it comes sooner. */
    uint64_t to_begin = has_brisk_timer
                            ? CREDIT_TO_BEGIN * each
                            : MIN(CREDIT_TO_BEGIN * each, (uint64_t)PERIODS_FOR_AN_ENDED_TIMER *
                                                              PMU_TOLERATED_TIMER_LOSS_NS);
    tasks->are_short = tasks->credit > (tasks->are_short ? 0 : to_begin);
}

void short_tasks_act(struct short_tasks *tasks, EventSource *source, bool has_brisk_timer,
                     uint64_t now)
{
    bool is_wanted =
        tasks->are_short && has_brisk_timer && !tasks->is_too_busy && now >= tasks->rest_until;
    /* The kernel misses a copy that is being inherited just then, so each change is made twice. */
    if (is_wanted != tasks->is_on || tasks->needs_repeat)
        source->request(source, is_wanted ? EVENT_SOURCE_BRISK_ON : EVENT_SOURCE_BRISK_OFF);
    tasks->needs_repeat = is_wanted != tasks->is_on;
    tasks->is_on = is_wanted;

    bool needs_anchor = tasks->are_short && !tasks->is_on;
    if (needs_anchor != tasks->is_anchored)
        source->request(source, needs_anchor ? EVENT_SOURCE_ANCHOR_ON : EVENT_SOURCE_ANCHOR_OFF);
    tasks->is_anchored = needs_anchor;
}
