#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/time_units.h"
#include "pmu/settings.h"
#include "profiler/naming/namer.h"
#include "tests/unit/unit.h"

#define STALL_LIMIT SECOND

static pid_t only_child(void)
{
    g_autofree char *path = g_strdup_printf("/proc/self/task/%d/children", getpid());
    pid_t child = (pid_t)pmu_setting_number(path, 0);
    REQUIRE(child > 0);
    return child;
}

static void pump_until_done(Namer *namer, uint64_t now)
{
    do {
        g_usleep(1000);
        namer_pump(namer, now);
    } while (namer_busy_with(namer));
}

static bool has_function(const Profile *profile, uint32_t module, const char *name)
{
    for (guint i = 0; i < profile->code.functions->len; i++)
        if (profile_function(profile, i)->module == module &&
            g_str_equal(profile_function(profile, i)->name, name))
            return true;
    return false;
}

/* Asks for one function of GLib in each of three modules. The helper dies over the second. */
static void expect_one_module_lost(bool crash, const char *problem)
{
    Dl_info glib;
    REQUIRE(dladdr(dlsym(RTLD_NEXT, "g_strv_length"), &glib));
    uint64_t offset = (uint64_t)((char *)glib.dli_saddr - (char *)glib.dli_fbase);
    int fd = open(glib.dli_fname, O_RDONLY);
    int epoll_fd = epoll_create1(0);

    g_auto(ScratchTrace) trace = scratch_trace_begin(true, true);
    Namer *namer = namer_new(trace.writer, epoll_fd, STALL_LIMIT);
    struct module modules[3];
    for (uint32_t i = 0; i < 3; i++) {
        modules[i] = (struct module){.id = i + 2,
                                     .path = (char *)glib.dli_fname,
                                     .fd = fd,
                                     .original_fd = -1,
                                     .root_fd = -1};
        meta_write(trace.writer, 0, &(struct meta){META_MODULE, .module = {i + 2, "/glib"}});
    }
    namer_want(namer, &modules[0], offset);
    pump_until_done(namer, 1);

    kill(only_child(), SIGSTOP);
    namer_want(namer, &modules[1], offset);
    namer_want(namer, &modules[2], offset);
    namer_pump(namer, 1);
    CU_ASSERT_PTR_EQUAL(namer_busy_with(namer), &modules[1]);
    if (crash)
        kill(only_child(), SIGKILL);
    pump_until_done(namer, crash ? 1 : STALL_LIMIT + 2);
    namer_free(namer);
    close(epoll_fd);
    close(fd);

    g_autoptr(Profile) profile = scratch_trace_load(&trace);
    CU_ASSERT(has_function(profile, 1, "g_strv_length") &&
              has_function(profile, 3, "g_strv_length"));
    CU_ASSERT_FALSE(has_function(profile, 2, "g_strv_length"));
    CU_ASSERT(strstr(profile_module(profile, 2)->names_problem, problem) != NULL);
}

static void a_crash_costs_one_module_its_names(void)
{
    expect_one_module_lost(true, "crashed");
}

static void a_stall_costs_one_module_its_names(void)
{
    expect_one_module_lost(false, "stalled");
}

CU_TestInfo namer_tests[] = {
    TEST(a_crash_costs_one_module_its_names),
    TEST(a_stall_costs_one_module_its_names),
    CU_TEST_INFO_NULL,
};
