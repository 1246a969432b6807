#include "profiler/record/tracer/ticks.h"

#include <sched.h>
#include <time.h>

#include "base/time_units.h"
#include "pmu/backend.h"
#include "profiler/record/tracer/activities.h"
#include "profiler/record/tracer/pace.h"
#include "profiler/record/tracer/vantage.h"
#include "profiler/record/tracer/wait_watch.h"

/* The share of one CPU that the tracer may take. */
#define BUDGET_FOR_EACH_CPU 0.02
#define LARGEST_BUDGET 0.5

enum {
    CENSUS_INTERVAL_NS = 20 * MS, /* at most, however slowly it samples */
    TOTALS_INTERVAL_NS = 20 * MS,
    CHORE_COST_LIMIT = 200, /* each of those may take one part in this many of the time */
    /* A running thread stops sooner than our CPU could go to sleep and wake up again. */
    SPIN_NS = 40 * MICROSECOND,
    MAIL_INTERVAL_NS = 20 * MS,
    MAIL_BATCH_BYTES = 64 << 10,
    MOST_BACKLOG_BYTES = 32 << 20,
};

struct ticks {
    const struct tracer_options *options;
    Census *census;
    Holds *holds;
    ticks_server *serve;
    void *context;
    StackGrab *grab; /* for waits */
    struct pace pace;
    struct vantage vantage;
    uint64_t own_time; /* at the end of the last tick with samples */
    uint64_t census_due, totals_due, mail_due;
    uint64_t full_since; /* of the outbox, or 0 */
};

static uint64_t own_cpu_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

Ticks *ticks_new(const struct tracer_options *options, Census *census, Holds *holds,
                 ticks_server *serve, void *context)
{
    Ticks *ticks = g_new(Ticks, 1);
    *ticks = (Ticks){options,
                     census,
                     holds,
                     serve,
                     context,
                     options->waits ? stack_grab_new(options->python_sites) : NULL,
                     .census_due = pmu_now() + CENSUS_INTERVAL_NS};
    return ticks;
}

void ticks_restart(Ticks *ticks)
{
    double budget = ticks->options->is_rate_chosen
                        ? LARGEST_BUDGET
                        : MIN(BUDGET_FOR_EACH_CPU * g_get_num_processors(), LARGEST_BUDGET);
    ticks->pace = pace_start(ticks->options->period_ns, budget, pmu_now());
    ticks->own_time = own_cpu_time();
}

uint64_t ticks_due(const Ticks *ticks)
{
    return ticks->census->is_sampling ? MIN(ticks->pace.due, ticks->census_due) : ticks->census_due;
}

static unsigned still_expected(Ticks *ticks, unsigned expected)
{
    unsigned served = expected ? ticks->serve(ticks->context) : 0;
    return expected - MIN(served, expected);
}

/* A CPU gives one sample. Whoever runs there next does so because of our stop. */
static void catch_elsewhere(Ticks *ticks, const struct traced_thread *displaced)
{
    const GPtrArray *threads = ticks->census->threads;
    cpu_set_t disturbed;
    CPU_ZERO(&disturbed);
    unsigned expected = 0;
    guint first = g_random_int(); /* or one of two that take quick turns would get all samples */
    for (guint i = 0; i < threads->len; i++) {
        struct traced_thread *thread = threads->pdata[(first % threads->len + i) % threads->len];
        if (thread == displaced || census_is_dormant(ticks->census, thread) ||
            CPU_ISSET(thread->state.cpu, &disturbed))
            continue;
        if (holds_catch(ticks->holds, thread, ticks->pace.period, ENCOUNTER_ELSEWHERE)) {
            CPU_SET(thread->state.cpu, &disturbed);
            expected++;
        }
        expected = still_expected(ticks, expected);
    }
    for (uint64_t end = pmu_now() + SPIN_NS; expected > 0 && pmu_now() < end;)
        expected = still_expected(ticks, expected);
}

static void catch_running(Ticks *ticks, struct traced_thread *displaced, uint64_t now)
{
    bool is_late = pace_is_late(&ticks->pace, now);
    vantage_note_tick(&ticks->vantage, is_late);
    catch_elsewhere(ticks, displaced);
    if (displaced && !vantage_passes_over(&ticks->vantage, displaced, ticks->pace.period))
        holds_catch(ticks->holds, displaced, ticks->pace.period,
                    is_late ? ENCOUNTER_DISPLACED_LATE : ENCOUNTER_DISPLACED);
}

static void look_at_waits(Ticks *ticks)
{
    const GPtrArray *threads = ticks->census->threads;
    for (guint i = 0; i < threads->len; i++) {
        if (!((struct traced_thread *)threads->pdata[i])->is_wait_unseen)
            continue;
        wait_watch_look(ticks->census, ticks->grab, threads->pdata[i]);
        ticks->serve(ticks->context);
    }
}

/* While the recorder takes no mail, nobody is stopped. That time is then told as lost. */
static bool has_room(Ticks *ticks, uint64_t now)
{
    Census *census = ticks->census;
    if (mail_backlog(census->mail) > (ticks->full_since ? 0 : MOST_BACKLOG_BYTES)) {
        ticks->full_since = ticks->full_since ? ticks->full_since : now;
        return false;
    }
    if (!ticks->full_since)
        return true;
    census_take(census, now, true);
    uint64_t lost = 0;
    for (guint i = 0; i < census->threads->len; i++) {
        struct traced_thread *thread = census->threads->pdata[i];
        lost += weights_forgive(&thread->weights, thread->cpu_time);
    }
    mail_put(census->mail, &(struct task_event){.kind = EVENT_LOST,
                                                .lost = {lost / ticks->options->period_ns,
                                                         ticks->full_since, true}});
    ticks->full_since = 0;
    return true;
}

static void look(Ticks *ticks, uint64_t now, bool takes_samples)
{
    Census *census = ticks->census;
    bool has_waits = census->is_sampling && census->has_waits;
    uint32_t own_cpu = (uint32_t)sched_getcpu();
    uint64_t woken_at = takes_samples || has_waits ? task_files_read_last_run(&census->own) : 0;
    census_take(census, now, false);
    struct traced_thread *displaced =
        takes_samples || has_waits ? activities_judge(census, own_cpu, woken_at) : NULL;
    if (has_waits)
        wait_watch_tell_switches(census);
    if (takes_samples)
        catch_running(ticks, displaced, now);
    if (has_waits)
        look_at_waits(ticks);
}

/* When the next of a chore is due, which has taken the CPU time since `start`. */
static uint64_t after_chore(uint64_t now, uint64_t start, uint64_t interval)
{
    uint64_t affordable = (own_cpu_time() - start) * CHORE_COST_LIMIT;
    return now + CLAMP(affordable, interval, SECOND);
}

void ticks_do_chores(Ticks *ticks, uint64_t now)
{
    struct mail *mail = ticks->census->mail;
    /* A process that nobody in the target waits for takes its account with it. */
    if (now >= ticks->totals_due) {
        uint64_t start = own_cpu_time();
        totals_read(&ticks->census->totals);
        ticks->totals_due = after_chore(now, start, TOTALS_INTERVAL_NS);
    }
    if (mail->is_urgent || mail_backlog(mail) >= MAIL_BATCH_BYTES ||
        (now >= ticks->mail_due && (ticks->census->is_sampling || mail_backlog(mail)))) {
        if (!ticks->full_since)
            mail_put_time(mail, ticks->census->time, false);
        mail_send(mail);
        ticks->mail_due = now + MAIL_INTERVAL_NS;
    }
}

void ticks_take(Ticks *ticks, uint64_t now)
{
    bool takes_samples = ticks->census->is_sampling && now >= ticks->pace.due;
    uint64_t start = takes_samples ? 0 : own_cpu_time();
    if (has_room(ticks, now))
        look(ticks, now, takes_samples);
    ticks->census_due =
        takes_samples ? now + CENSUS_INTERVAL_NS : after_chore(now, start, CENSUS_INTERVAL_NS);
    if (takes_samples) {
        uint64_t before = ticks->own_time;
        ticks->own_time = own_cpu_time();
        pace_advance(&ticks->pace, ticks->own_time - before, pmu_now());
    }
}
