#include "pmu/settings.h"

#include <sys/stat.h>

#define FIRST_PID_NAMESPACE 0xEFFFFFFCU /* its inode, which the kernel fixes */

char *pmu_setting_text(const char *path)
{
    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

int64_t pmu_setting_number(const char *path, int64_t if_unreadable)
{
    g_autofree char *text = pmu_setting_text(path);
    return text ? g_ascii_strtoll(text, NULL, 0) : if_unreadable;
}

bool pmu_is_in_first_pid_namespace(void)
{
    struct stat namespace;
    return stat("/proc/self/ns/pid", &namespace) != 0 || namespace.st_ino == FIRST_PID_NAMESPACE;
}
