#include "pmu/refusal.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "pmu/backend.h"
#include "pmu/events/generation.h"
#include "pmu/settings.h"

/* Above this, Debian's and Ubuntu's kernels refuse all unprivileged use. */
enum {
    PARANOID_USER_ONLY = 2
};

struct pmu_circumstances pmu_circumstances_now(void)
{
    return (struct pmu_circumstances){
        .paranoid = (int)pmu_setting_number(SETTING_PARANOID, PARANOID_USER_ONLY),
        .in_container = access("/.dockerenv", F_OK) == 0 ||
                        access("/run/.containerenv", F_OK) == 0 || g_getenv("container") ||
                        g_getenv("KUBERNETES_SERVICE_HOST"),
        .is_root = geteuid() == 0,
    };
}

static bool is_too_paranoid(const struct pmu_circumstances *now)
{
    return now->paranoid > PARANOID_USER_ONLY && (!now->is_root || now->in_container);
}

/* Docker's seccomp filter lets the call through for a container that has either. */
static const char *needed_capability(const struct pmu_circumstances *now)
{
    return is_too_paranoid(now) ? "SYS_ADMIN" : "PERFMON";
}

char *pmu_refusal_clause(int failure, const struct pmu_circumstances *circumstances)
{
    if (!failure)
        return g_strdup("");
    if (failure == ENOSYS)
        return g_strdup("this kernel or sandbox has no perf_event");
    if (is_too_paranoid(circumstances))
        return g_strdup_printf("kernel.perf_event_paranoid is %d", circumstances->paranoid);
    return g_strdup("a seccomp filter or a security module refuses perf_event");
}

char *pmu_refusal_remedy(int failure, const struct pmu_circumstances *circumstances)
{
    if (!failure)
        return g_strdup("leave out --backend");
    if (circumstances->in_container)
        return g_strdup_printf("start the container with `docker run --cap-add %s`",
                               needed_capability(circumstances));
    if (failure != ENOSYS && is_too_paranoid(circumstances))
        return g_strdup("run `sudo sysctl kernel.perf_event_paranoid=2`");
    return g_strdup(
        "allow perf_event_open, as `docker run --cap-add PERFMON` does for a container");
}

static void explain_refusal(GString *text, int failure, const struct pmu_circumstances *now)
{
    bool too_paranoid = is_too_paranoid(now);
    if (too_paranoid) {
        g_string_append_printf(
            text,
            "the kernel refuses to profile, because kernel.perf_event_paranoid is %d.\n"
            "Allow it%s until the next boot (1 in place of 2 adds kernel frames):\n"
            "  sudo sysctl kernel.perf_event_paranoid=2\n"
            "To keep it, put that setting in /etc/sysctl.d/60-perf.conf.",
            now->paranoid, now->in_container ? " on the host" : "");
        if (!now->in_container)
            g_string_append(text, " Or change nothing:\n"
                                  "  sudo truecycle record --user \"$USER\" -- COMMAND");
    } else {
        g_string_append_printf(
            text,
            "perf_event_open was refused (%s), though kernel.perf_event_paranoid is %d,\n"
            "which allows it. A seccomp filter or a security module stands in the way.",
            g_strerror(failure), now->paranoid);
    }
    if (now->in_container)
        g_string_append_printf(
            text,
            "\nThis is a container. Start it with:\n"
            "  docker run --cap-add %s ...\n"
            "Or leave it as it is, and record from the host:\n"
            "  sudo truecycle record -p \"$(docker inspect -f '{{.State.Pid}}' CONTAINER)\"",
            needed_capability(now));
}

void pmu_explain_failure(int failure, const struct pmu_circumstances *circumstances, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    enum pmu_error code = PMU_ERROR_UNSUPPORTED;
    struct rlimit files;

    if (failure == EACCES || failure == EPERM) {
        code = PMU_ERROR_REFUSED;
        explain_refusal(text, failure, circumstances);
    } else if (failure == EMFILE && getrlimit(RLIMIT_NOFILE, &files) == 0) {
        code = PMU_ERROR_RESOURCES;
        g_string_printf(text,
                        "out of file descriptors: each event needs one for each CPU and attached "
                        "thread, and the limit "
                        "is %ju.\nRaise it with `ulimit -Hn`, as root.",
                        (uintmax_t)files.rlim_cur);
    } else if (failure == ENOSYS) {
        g_string_assign(text, "this kernel has no perf_event_open. It was built without "
                              "CONFIG_PERF_EVENTS,\nor is a sandbox or an emulator.");
    } else {
        g_string_printf(text, "perf_event_open failed: %s", g_strerror(failure));
    }
    g_set_error_literal(error, PMU_ERROR, (int)code, text->str);
}

bool pmu_fail(int failure, GError **error)
{
    struct pmu_circumstances circumstances = pmu_circumstances_now();
    pmu_explain_failure(failure, &circumstances, error);
    return false;
}

bool pmu_fail_on_target(int failure, enum pmu_target_kind kind, pid_t pid, GError **error)
{
    bool refused = failure == EACCES || failure == EPERM;
    if (refused && kind == PMU_TARGET_PROCESSES)
        g_set_error(error, PMU_ERROR, PMU_ERROR_REFUSED,
                    "may not profile process %d: it is another user's, or has changed its "
                    "privileges. Use sudo.",
                    pid);
    else if (failure == EAGAIN && kind == PMU_TARGET_PROCESSES)
        g_set_error(
            error, PMU_ERROR, PMU_ERROR_RESOURCES,
            "cannot attach to all of process %d: its threads keep handing over to new ones before "
            "they are caught. Try again, or start it under truecycle.",
            pid);
    else if (refused && kind != PMU_TARGET_CHILD)
        g_set_error(
            error, PMU_ERROR, PMU_ERROR_REFUSED,
            "-a and --cgroup need root, since kernel.perf_event_paranoid is %d. Use sudo, or run\n"
            "  sudo sysctl kernel.perf_event_paranoid=0",
            pmu_circumstances_now().paranoid);
    else if (kind == PMU_TARGET_CGROUP && (failure == EBADF || failure == ENOENT))
        g_set_error(error, PMU_ERROR, PMU_ERROR_UNSUPPORTED,
                    "that cgroup's hierarchy has no perf_event controller; give its path in the "
                    "one that has.\nOn a fresh cgroup2 mount, some kernels first need any "
                    "controller in the root's cgroup.subtree_control.");
    else
        pmu_fail(failure, error);
    return false;
}

char *pmu_explain_missing(int failure, const struct pmu_machine *machine,
                          const struct pmu_event *event)
{
    if (failure == EACCES || failure == EPERM)
        return g_strdup_printf("it is not permitted at kernel.perf_event_paranoid %d; counting the "
                               "kernel takes 1, or sudo",
                               pmu_circumstances_now().paranoid);
    if (machine->core_count == 0 && pmu_machine_is_core_event(machine, &event->encoding))
        return g_strdup(*machine->cpu.hypervisor ? "this virtual machine has no PMU"
                                                 : "the kernel has found no PMU on this machine");
    if (failure == ENOENT)
        return g_strdup("this CPU does not offer it");
    if (failure == EINVAL && pmu_is_topdown_metric(&machine->cpu, &event->encoding))
        return g_strdup("it can only be counted, and only in a group that begins with slots; see "
                        "`stat --topdown`");
    if (failure == EOPNOTSUPP || (failure == EINVAL && event->period))
        return g_strdup("the kernel cannot sample it so; `truecycle stat` may count it");
    return g_strdup_printf("the kernel rejects it (%s)", g_strerror(failure));
}

char *pmu_explain_imprecise(const struct pmu_machine *machine, const struct pmu_event *event)
{
    if (pmu_vendor_of(&machine->cpu) != PMU_VENDOR_AMD)
        return g_strdup("this CPU cannot sample it that precisely; drop a :p");
    return g_strdup(event->role == PMU_ROLE_CYCLES
                        ? "AMD's CPUs sample precisely only through IBS, which the kernel does not "
                          "offer here; leave out the :p"
                        : "AMD's CPUs cannot sample that event precisely; leave out the :p");
}
