#include "profiler/record/target/python_target.h"

#include <fcntl.h>
#include <unistd.h>

#include "profiler/system/proc.h"

static bool is_named_python(const char *path)
{
    g_autofree char *name = path ? g_path_get_basename(path) : NULL;
    return name && g_str_has_prefix(name, "python");
}

static bool is_python_script(const char *command)
{
    g_autofree char *path = g_find_program_in_path(command);
    int fd =
        path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    char start[256] = "";
    ssize_t size = fd >= 0 ? read(fd, start, sizeof(start) - 1) : 0;
    if (fd >= 0)
        close(fd);
    start[strcspn(start, "\n")] = '\0';
    return size > 0 && g_str_has_prefix(start, "#!") && strstr(start, "python");
}

bool python_target_is_likely(const struct target_options *options)
{
    if (options->pids) {
        g_autofree char *first =
            proc_read_executable((uint32_t)g_ascii_strtoull(options->pids, NULL, 10));
        return is_named_python(first);
    }
    const char *command = options->all || options->cgroup ? NULL : options->launch.argv[0];
    return command && (is_named_python(command) || is_python_script(command));
}
