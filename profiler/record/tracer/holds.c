#include "profiler/record/tracer/holds.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/time_units.h"
#include "pmu/backend.h"
#include "profiler/record/tracer/fairness.h"
#include "profiler/record/tracer/mend.h"
#include "profiler/record/tracer/stack_grab.h"
#include "profiler/system/proc.h"

enum {
    /* Just after its fork, a child may ask for a debugger or start a set-uid program. */
    YOUNG_FORK_NS = 2 * MS,
    FEW_THREADS = 3,
    WATCHDOG_US = 100000,
    SYSCALL_STOP = SIGTRAP | 0x80,
    EXEC_STOP = SIGTRAP | PTRACE_EVENT_EXEC << 8,
    INTERRUPT_STOP = SIGTRAP | PTRACE_EVENT_STOP << 8,
};

struct holds {
    Census *census;
    StackGrab *grab; /* NULL without stacks */
    uint64_t period; /* of the last tick */
    uint64_t last_asked_at;
};

static sigjmp_buf out_of_seizing;
static volatile sig_atomic_t is_seizing;

static void on_alarm(int number)
{
    if (is_seizing)
        siglongjmp(out_of_seizing, 1);
}

/*
 * Attaching waits for an exec to end. That can itself be waiting for us, to reap one of its other
 * threads, and the kernel restarts the call after any signal. So an alarm jumps out of it.
 */
static void start_watchdog(void)
{
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sigaction(SIGALRM,
              &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_NODEFER | SA_RESTART},
              NULL);
    sigprocmask(SIG_UNBLOCK, &alarm, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, WATCHDOG_US}, {0, WATCHDOG_US}}, NULL);
}

enum seizure {
    SEIZURE_REFUSED,
    SEIZURE_DONE,
    SEIZURE_UNSURE, /* the alarm came, and only the next request tells whether we are attached */
};

static enum seizure seize(uint32_t tid)
{
    if (sigsetjmp(out_of_seizing, false)) {
        is_seizing = false;
        return SEIZURE_UNSURE;
    }
    is_seizing = true;
    long result = ptrace(PTRACE_SEIZE, tid, NULL, PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC);
    is_seizing = false;
    return result == 0 ? SEIZURE_DONE : SEIZURE_REFUSED;
}

Holds *holds_new(Census *census, StackGrab *grab)
{
    Holds *holds = g_new(Holds, 1);
    *holds = (Holds){census, grab};
    start_watchdog();
    return holds;
}

static struct task_event sample_in_call(const Holds *holds, const struct traced_thread *thread,
                                        int64_t call)
{
    struct task_event event = traced_event(thread, EVENT_SAMPLE);
    event.sample.has_stacks = holds->grab;
    event.sample.in_kernel = event.sample.call.is_made = call != STOPPED_NO_CALL;
    event.sample.call.number = call;
    return event;
}

static void send_sample(Holds *holds, struct traced_thread *thread, struct task_event *event,
                        uint64_t caught)
{
    event->sample.period = weights_take(&thread->weights, thread->cpu_time, holds->period, caught);
    thread->time_in_calls += event->sample.call.is_made ? event->sample.period : 0;
    if (event->sample.period && holds->census->is_sampling)
        mail_put(holds->census->mail, event);
}

/* It has no stack any more. */
static void sample_exit(Holds *holds, struct traced_thread *thread, uint64_t caught)
{
    struct task_event event = sample_in_call(holds, thread, SYS_exit);
    send_sample(holds, thread, &event, caught);
}

/*
 * A thread to which we are attached has had an exec, and so has the leader's tid. The old leader is
 * gone, and what was kept for it must not reach the new program.
 */
static bool inherit_hold(Holds *holds, uint32_t leader_tid)
{
    struct traced_thread *leader = census_find(holds->census, leader_tid);
    bool will_stop = ptrace(PTRACE_INTERRUPT, leader_tid, NULL, NULL) == 0;
    if (leader)
        traced_drop_hold(leader);
    if (leader && will_stop)
        leader->hold = (struct hold){HOLD_INHERITED, pmu_now()};
    return will_stop;
}

static enum hidden_cause explain_refusal(Holds *holds, uint32_t tid)
{
    struct proc_status status;
    if (errno != EPERM || !proc_read_status(tid, &status) || status.is_zombie)
        return HIDDEN_NOT;
    if (status.tracer_pid == (uint32_t)getpid() && inherit_hold(holds, tid))
        return HIDDEN_NOT; /* the stop of that exec is still to come */
    if (status.tracer_pid)
        return HIDDEN_DEBUGGED;
    /* A leader that another thread's exec is replacing refuses too. */
    return proc_is_memory_closed(tid) ? HIDDEN_CLOSED : HIDDEN_NOT;
}

static bool must_be_left_alone(const struct traced_thread *thread)
{
    const struct traced_process *process = thread->process;
    bool is_young_fork = !process->has_had_exec && thread->files.tid == process->pid &&
                         thread->charge.cpu_time < YOUNG_FORK_NS;
    return process->is_held || is_young_fork || thread->cpu_time < thread->restarts.spared_until ||
           traced_obstacle(process) != HIDDEN_NOT;
}

/* Gives the state and the charge, as of just now. */
static bool is_running(const Census *census, struct traced_thread *thread, enum encounter encounter,
                       struct task_state *state, struct task_charge *charge)
{
    if (encounter != ENCOUNTER_ELSEWHERE)
        return task_files_read_state(&thread->files, state) &&
               task_files_read_charge(&thread->files, charge);
    /*
     * One file can show that a thread is still off its CPU. But it may start in the time that we
     * save, and that part of its work is then never seen. So this is only for a crowd.
     */
    bool is_likely = thread->activity == ACTIVITY_RUNNING ||
                     (thread->ran_at == census->time && census->active_count <= FEW_THREADS);
    if (!is_likely && (!task_files_read_charge(&thread->files, charge) ||
                       charge->arrivals == thread->charge.arrivals))
        return false;
    enum presence_verdict verdict = presence_look(&thread->presence, &thread->files, state, charge);
    return verdict == PRESENCE_UNKNOWN ? thread->activity == ACTIVITY_RUNNING
                                       : verdict == PRESENCE_ON_CPU;
}

bool holds_catch(Holds *holds, struct traced_thread *thread, uint64_t period,
                 enum encounter encounter)
{
    struct hold *hold = &thread->hold;
    uint32_t tid = thread->files.tid;
    holds->period = period;
    if (hold->phase != HOLD_NONE) {
        /* It is in a long system call, or still waits for a CPU. */
        bool is_at_work = thread->state.letter == 'R' && thread->activity == ACTIVITY_RUNNING &&
                          thread->ran_at == holds->census->time;
        hold->caught += is_at_work ? period : 0;
        hold->encounter = is_at_work ? ENCOUNTER_AGAIN : hold->encounter;
        return false;
    }
    struct task_state state;
    struct task_charge charge;
    if (thread->has_ended || must_be_left_alone(thread) ||
        !is_running(holds->census, thread, encounter, &state, &charge))
        return false;
    /* The census is too old for this: a stop would cut a core dump short. */
    if (state.is_exiting) {
        sample_exit(holds, thread, period);
        return false;
    }
    if (!fairness_is_possible(thread, encounter, period))
        return false;
    enum seizure seizure = seize(tid);
    if (seizure == SEIZURE_REFUSED) {
        thread->refusal = explain_refusal(holds, tid);
        return false;
    }
    if (ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) < 0) {
        if (seizure == SEIZURE_DONE && tid != thread->files.pid) /* it has waited for an exec */
            inherit_hold(holds, thread->files.pid);
        return false;
    }
    thread->refusal = HIDDEN_NOT;
    holds->last_asked_at = pmu_now();
    *hold = (struct hold){HOLD_ASKED, holds->last_asked_at, charge.arrivals, period, encounter};
    return encounter == ENCOUNTER_ELSEWHERE;
}

static struct task_event take_sample(Holds *holds, struct traced_thread *thread,
                                     const struct stopped *stopped)
{
    if (stopped->is_fresh || !code_map_knows(&thread->process->code, stopped->pc))
        census_read_code(holds->census, thread);
    struct task_event event = sample_in_call(holds, thread, stopped->call);
    event.sample.address = stopped->pc;
    event.sample.user = EVENT_USER_64_BIT;
    stopped_registers(stopped, event.sample.registers);
    if (holds->grab) {
        stack_grab_stopped(holds->grab, stopped, thread->process->image.stack, &event.sample);
        stack_grab_glance(holds->grab, &event);
    }
    return event;
}

/* The part that needs no stop. */
static void conclude_sample(Holds *holds, struct traced_thread *thread, struct task_event *event,
                            uint64_t caught)
{
    if (code_map_is_outdated_at(&thread->process->code, thread->files.tid, event->sample.address))
        census_read_code(holds->census, thread);
    if (traced_obstacle(thread->process) == HIDDEN_NOT)
        send_sample(holds, thread, event, caught);
}

/* While we are attached, even an ignored signal is sent, and cuts a system call. */
static bool has_effect(uint32_t tid, int status)
{
    struct proc_status signals;
    return status != INTERRUPT_STOP &&
           (status >> 8 || !proc_read_status(tid, &signals) || !proc_ignores(&signals, status));
}

static void resume(enum __ptrace_request how, uint32_t tid, int status)
{
    long signal = status >> 8 || status == SYSCALL_STOP ? 0 : status;
    ptrace(how, tid, NULL, signal);
}

static enum mend_outcome let_go(Holds *holds, const struct stopped *stopped, int status)
{
    bool is_rightly_cut = stopped->result == -EINTR && has_effect(stopped->tid, status);
    enum mend_outcome outcome = is_rightly_cut ? MEND_NO_NEED : mend_call(stopped);
    holds->census->totals.now.doubtful_execs += outcome == MEND_DOUBTFUL_EXEC;
    holds->census->totals.now.cut_calls += outcome == MEND_LEFT_CUT;
    resume(PTRACE_DETACH, stopped->tid, status);
    return outcome;
}

static bool start_transfer(Holds *holds, struct hold *hold, const struct stopped *stopped,
                           int status)
{
    struct transfer transfer;
    enum transfer_need need = transfer_begin(&transfer, stopped);
    if (need == TRANSFER_NOT_NEEDED || has_effect(stopped->tid, status))
        return false;
    holds->census->totals.now.cut_calls += need == TRANSFER_IMPOSSIBLE;
    if (need == TRANSFER_IMPOSSIBLE || !transfer_next_piece(&transfer))
        return false;
    *hold = (struct hold){HOLD_BEFORE_PIECE, .transfer = g_memdup2(&transfer, sizeof(transfer))};
    resume(PTRACE_SYSCALL, stopped->tid, status);
    return true;
}

static void serve_first_stop(Holds *holds, struct traced_thread *thread,
                             const struct stopped *stopped, int status)
{
    struct hold asked = thread->hold;
    /* A thread in a system call runs on until that is done. */
    uint64_t since = stopped->call == STOPPED_NO_CALL && asked.encounter == ENCOUNTER_ELSEWHERE
                         ? asked.asked_at
                         : pmu_now();
    census_read_charge(holds->census, thread);
    bool is_sample = fairness_holds(thread, stopped->call != STOPPED_NO_CALL, holds->period);
    struct task_event event;
    if (is_sample)
        event = take_sample(holds, thread, stopped);

    thread->hold = (struct hold){0};
    bool is_restarted = !start_transfer(holds, &thread->hold, stopped, status) &&
                        let_go(holds, stopped, status) == MEND_RESTARTED;
    /* Nothing says where the time went while it was spared. */
    if (thread->restarts.spared_until && !is_restarted)
        weights_forgive(&thread->weights, thread->restarts.spared_until);
    restarts_note(&thread->restarts, is_restarted ? stopped->pc : 0, thread->cpu_time,
                  holds->period);
    if (!is_sample)
        return;
    holds->census->totals.now.held_time += MIN(pmu_now() - since, holds->period);
    conclude_sample(holds, thread, &event, asked.caught);
}

/* False once the transfer is over. */
static bool advance_transfer(struct hold *hold, const struct stopped *stopped, int status)
{
    if (status != SYSCALL_STOP)
        return !has_effect(stopped->tid, status);
    hold->phase = hold->phase == HOLD_BEFORE_PIECE ? HOLD_IN_PIECE : HOLD_BEFORE_PIECE;
    return hold->phase == HOLD_IN_PIECE || (transfer_take_result(hold->transfer, stopped->result) &&
                                            transfer_next_piece(hold->transfer));
}

static void serve_transfer(Holds *holds, struct traced_thread *thread,
                           const struct stopped *stopped, int status)
{
    if (advance_transfer(&thread->hold, stopped, status)) {
        resume(PTRACE_SYSCALL, stopped->tid, status);
        return;
    }
    g_autofree struct transfer *transfer = thread->hold.transfer;
    uint64_t caught = thread->hold.caught;
    thread->hold = (struct hold){0};
    transfer_end(transfer);
    holds->census->totals.now.cut_calls += transfer->is_left_cut;
    census_read_charge(holds->census, thread);
    struct task_event event;
    if (caught)
        event = take_sample(holds, thread, &transfer->origin);
    resume(PTRACE_DETACH, stopped->tid, status);
    if (caught)
        conclude_sample(holds, thread, &event, caught);
}

/* The new program must not run before mend_call() has seen it, however late we are. */
static void serve_exec(Holds *holds, uint32_t tid)
{
    /* If the exec has changed its tid, the kernel takes no request until the stop is reaped. */
    waitid(P_PID, tid, &(siginfo_t){0}, WSTOPPED | WNOHANG | __WALL);
    unsigned long former_tid = tid;
    ptrace(PTRACE_GETEVENTMSG, tid, NULL, &former_tid);
    if (former_tid == tid)
        ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    else
        inherit_hold(holds, tid);
    resume(PTRACE_CONT, tid, EXEC_STOP);
}

void holds_dismiss(uint32_t tid, int status)
{
    resume(PTRACE_DETACH, tid, status);
}

void holds_serve_stop(Holds *holds, uint32_t tid, int status)
{
    struct traced_thread *thread = census_find(holds->census, tid);
    struct stopped stopped;
    if (status == EXEC_STOP) {
        serve_exec(holds, tid);
    } else if (!stopped_read(&stopped, tid)) {
        /* It is being killed, or has turned into a 32-bit program. */
        if (thread && !thread->hold.transfer)
            traced_drop_hold(thread);
        resume(PTRACE_DETACH, tid, status);
    } else if (!thread || thread->hold.phase == HOLD_NONE || thread->hold.phase == HOLD_INHERITED) {
        if (thread)
            traced_drop_hold(thread);
        if (!thread || !start_transfer(holds, &thread->hold, &stopped, status))
            let_go(holds, &stopped, status);
    } else if (thread->hold.phase == HOLD_ASKED) {
        serve_first_stop(holds, thread, &stopped, status);
    } else {
        serve_transfer(holds, thread, &stopped, status);
    }
}

void holds_serve_end(Holds *holds, uint32_t tid)
{
    struct traced_thread *thread = census_find(holds->census, tid);
    if (!thread || thread->has_ended)
        return;
    census_read_code(holds->census, thread);
    census_read_charge(holds->census, thread);
    if (thread->hold.phase == HOLD_ASKED && fairness_holds(thread, true, holds->period))
        sample_exit(holds, thread, thread->hold.caught);
    traced_drop_hold(thread);
}

bool holds_are_imminent(const Holds *holds, uint64_t patience)
{
    return pmu_now() - holds->last_asked_at < patience && holds_are_pending(holds);
}

bool holds_are_pending(const Holds *holds)
{
    const GPtrArray *threads = holds->census->threads;
    for (guint i = 0; i < threads->len; i++) {
        const struct traced_thread *thread = threads->pdata[i];
        if (thread->hold.phase != HOLD_NONE && !thread->has_ended)
            return true;
    }
    return false;
}
