#include "profiler/analysis/load/derive/wait_kinds.h"

#include <linux/futex.h>

#include "base/globs.h"
#include "profiler/analysis/model/frame_walk.h"

enum {
    /* Further up, a name tells what the program is doing and not what it waits for. */
    TELLING_USER_FRAMES = 6,
    WINDOWS_PAGE_IN = 2,
    WINDOWS_DELAY = 4,
};

struct rule {
    enum wait_kind kind;
    const char *patterns[24];
};

/* In both lists the first rule wins that fits any frame. */
/* clang-format off */
static const struct rule kernel_rules[] = {
    {WAIT_FAULT, {"handle_mm_fault", "do_user_addr_fault", "do_page_fault"}},
    {WAIT_FUTEX, {"do_futex", "*_sys_futex*", "futex_wait*", "futex_lock_pi"}},
    {WAIT_SLEEP, {"do_nanosleep", "hrtimer_nanosleep", "*_sys_pause", "*sigsuspend", "do_sigtimedwait"}},
    {WAIT_CHILD, {"do_wait", "kernel_wait*", "kernel_clone", "wait_for_vfork_done"}},
    {WAIT_DISK, {"io_schedule*", "folio_wait*", "wait_on_page*", "jbd2_*", "vfs_fsync*", "*_sync_file",
                 "balance_dirty_pages*", "blk_*", "ext4_*", "xfs_*", "btrfs_*", "nfs_*", "fuse_*"}},
    {WAIT_PIPE, {"*pipe_read", "*pipe_write", "sock_*", "__sys_*", "unix_*", "inet_*", "tcp_*", "*do_poll",
                 "do_sys_poll", "do_select", "core_sys_select", "ep_poll", "do_epoll_wait", "*tty_read",
                 "*tty_write", "eventfd_read"}},
    {0},
};

static const struct rule futex_rules[] = {
    {WAIT_LOCK, {"*lll_lock_wait*", "*pthread_mutex_*lock*", "*pthread_rwlock_*lock*", "*lock_contended*",
                 "*read_contended*", "*write_contended*", "take_gil", "GOMP_critical*", "gomp_mutex_lock*",
                 "omp_set_*lock*", "runtime.lock*", "*::lock_slow", "absl::*Mutex::Lock*"}},
    {WAIT_CONDITION, {"*pthread_cond_*wait*", "*pthread_*join*", "*sem_*wait*", "*barrier*", "*::park*",
                      "*Condvar*", "*condition_variable*", "*futex_wait_until*", "runtime.note*sleep*",
                      "*atomic_wait*", "*thread::join"}},
    {WAIT_LOCK, {"*[Mm]utex*", "*::lock", "*_lock"}},
    {0},
};

/* These have two futexes side by side, which are one thing to the programmer. */
static const struct rule word_pair_rules[] = {
    {WAIT_FUTEX, {"*pthread_rwlock_*lock*", "*pthread_cond_*wait*"}},
    {0},
};

static const struct rule user_rules[] = {
    {WAIT_SLEEP, {"*nanosleep*", "pause", "sigsuspend"}},
    {WAIT_CHILD, {"*wait4", "*waitpid", "*waitid", "*vfork"}},
    {WAIT_DISK, {"fsync", "fdatasync"}},
    {WAIT_PIPE, {"poll", "ppoll", "select", "pselect", "epoll_*wait*", "accept*", "recv*", "connect"}},
    {0},
};

static const char *const scheduler_frames[] = {
    "perf_*", "__perf_*", "___perf_*", "__schedule", "schedule", "schedule_timeout", "schedule_hrtimeout*",
    "schedule_preempt_disabled", "prepare_task_switch", NULL,
};
/* clang-format on */

static enum wait_kind first_fit(const Profile *profile, uint32_t stack, const struct rule *rules,
                                bool in_kernel)
{
    for (; rules->kind; rules++) {
        unsigned user_frames = 0;
        for (struct frame_walk walk = frame_walk_start(profile, stack);
             frame_walk_next(&walk) && user_frames < (in_kernel ? 1 : TELLING_USER_FRAMES);) {
            if ((walk.kind == FRAME_KERNEL) == in_kernel &&
                globs_match(walk.function->name, rules->patterns))
                return rules->kind;
            user_frames += walk.kind != FRAME_KERNEL && !walk.is_inlined;
        }
    }
    return WAIT_UNKNOWN;
}

/* What the names alone tell, once for each stack. */
struct verdict_of_names {
    uint8_t in_kernel, if_futex, in_user;
    uint32_t trimmed; /* 0 until this is filled */
    bool has_word_pair;
};

static struct verdict_of_names judge_names(const Profile *profile, uint32_t stack)
{
    struct verdict_of_names verdict = {(uint8_t)first_fit(profile, stack, kernel_rules, true),
                                       (uint8_t)first_fit(profile, stack, futex_rules, false),
                                       (uint8_t)first_fit(profile, stack, user_rules, false),
                                       stack};
    verdict.has_word_pair = first_fit(profile, stack, word_pair_rules, false);
    for (struct frame_walk walk = frame_walk_start(profile, stack);
         frame_walk_next(&walk) && walk.kind == FRAME_KERNEL &&
         globs_match(walk.function->name, scheduler_frames);)
        if (profile_stack(profile, walk.stack)->caller)
            verdict.trimmed = profile_stack(profile, walk.stack)->caller;
    return verdict;
}

static enum wait_kind kind_of(const struct stint *stint, const struct verdict_of_names *names)
{
    enum wait_kind kind = stint->kind ? stint->kind : names->in_kernel;
    /* The kernel's names can be hidden from us. */
    if (kind == WAIT_UNKNOWN)
        kind = names->if_futex ? WAIT_FUTEX : names->in_user;
    if (kind != WAIT_FUTEX)
        return kind ? kind : WAIT_OTHER;
    if (names->if_futex)
        return names->if_futex;
    /* A contended mutex holds 2, or in libgomp -1. */
    int operation = stint->operation & FUTEX_CMD_MASK;
    bool is_mutex = operation == FUTEX_WAIT && (stint->value == 2 || stint->value == UINT8_MAX);
    return is_mutex || operation == FUTEX_LOCK_PI ? WAIT_LOCK : WAIT_CONDITION;
}

static void settle_own(const Profile *profile, struct stint *stint,
                       const struct verdict_of_names *names)
{
    stint->kind =
        stint->state == ETL_THREAD_WAITING ? (uint8_t)kind_of(stint, names) : WAIT_UNKNOWN;
    if (names->has_word_pair && names->if_futex && stint->operation & FUTEX_CMD_MASK)
        stint->address &= ~UINT64_C(7);
    /* For the other kinds, the kernel's frames say nothing that the kind does not. */
    bool kernel_matters =
        stint->kind == WAIT_DISK || stint->kind == WAIT_FAULT || stint->kind == WAIT_OTHER;
    stint->stack = kernel_matters ? names->trimmed : profile_user_stack(profile, names->trimmed);
}

static enum wait_kind windows_kind_of(const struct stint *stint)
{
    if (stint->is_first)
        return WAIT_UNKNOWN;
    if (stint->reason == WINDOWS_PAGE_IN)
        return WAIT_FAULT;
    return stint->reason == WINDOWS_DELAY ? WAIT_SLEEP : WAIT_OTHER;
}

void wait_kinds_settle(Profile *profile)
{
    g_autofree struct verdict_of_names *known =
        g_new0(struct verdict_of_names, profile->code.stacks->len);
    for (guint i = 0; i < profile->waiting.stints->len; i++) {
        struct stint *stint = profile_stint(profile, i);
        if (!stint->stack)
            stint->evidence = EVIDENCE_NONE;
        else if (!stint->evidence)
            stint->evidence = EVIDENCE_KERNEL;
        if (profile->tells.system == SYSTEM_WINDOWS) {
            stint->kind =
                stint->state == ETL_THREAD_WAITING ? (uint8_t)windows_kind_of(stint) : WAIT_UNKNOWN;
        } else if (stint->stack) {
            if (!known[stint->stack].trimmed)
                known[stint->stack] = judge_names(profile, stint->stack);
            settle_own(profile, stint, &known[stint->stack]);
        } else {
            stint->kind = WAIT_UNKNOWN;
        }
        if (stint->kind != WAIT_LOCK && stint->kind != WAIT_CONDITION)
            stint->address = stint->variable = 0;
    }
}
