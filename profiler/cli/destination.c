#include "profiler/cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/system/invoker.h"

/* Takes over `fd`. Returns 0 or an errno. */
static int write_to(int fd, destination_writer *writer, const void *context)
{
    FILE *stream = fd < 0 ? NULL : fdopen(fd, "w");
    if (!stream)
        return errno;
    writer(stream, context);
    int failure = fflush(stream) != 0 || ferror(stream) ? errno : 0;
    return fclose(stream) != 0 && !failure ? errno : failure;
}

static char *volatile unfinished;

static void remove_unfinished(int number)
{
    if (unfinished)
        unlink(unfinished);
    (void)raise(number);
}

static void clean_up_on_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaction(
                numbers[i],
                &(struct sigaction){.sa_handler = remove_unfinished, .sa_flags = (int)SA_RESETHAND},
                NULL);
    }
}

struct etl_access destination_stricter(struct etl_access one, struct etl_access other)
{
    unsigned mode = one.mode & other.mode;
    /* The members of one group are just anybody to the other trace. */
    if (one.group != other.group)
        mode &= ~(unsigned)S_IRWXG | (mode & S_IRWXO) << 3;
    return (struct etl_access){mode, one.group};
}

static void set_access(int fd, mode_t usual, struct etl_access allowed)
{
    struct stat status = {0};
    invoker_give_file(fd);
    fstat(fd, &status);
    (void)fchmod(
        fd,
        usual &
            (S_IRWXU |
             destination_stricter((struct etl_access){ACCESSPERMS, status.st_gid}, allowed).mode));
}

static int replace_file(const char *target, struct etl_access allowed, destination_writer *writer,
                        const void *context)
{
    g_autofree char *temporary = g_strconcat(target, ".XXXXXX", NULL);
    struct stat old;
    bool exists = lstat(target, &old) == 0 && S_ISREG(old.st_mode);
    if (exists && access(target, W_OK) < 0)
        return errno;
    clean_up_on_signals();
    unfinished = temporary;
    int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0600);
    mode_t mask = umask(0);
    umask(mask);
    if (fd >= 0)
        set_access(fd, exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE & ~mask, allowed);

    int failure = write_to(fd, writer, context);
    if (!failure && rename(temporary, target) < 0)
        failure = errno;
    if (failure && fd >= 0)
        unlink(temporary);
    unfinished = NULL;
    return failure;
}

static int conclude(const char *path, int failure)
{
    if (failure)
        cli_say("cannot write '%s': %s", path, g_strerror(failure));
    else
        cli_say("wrote %s", path);
    return failure ? EXIT_FAILED : EXIT_DONE;
}

int destination_write(const char *path, struct etl_access access, destination_writer *writer,
                      const void *context)
{
    if (!path || g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout")) {
        writer(stdout, context);
        return cli_finish(EXIT_DONE);
    }

    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return conclude(path, write_to(open(path, O_WRONLY | O_CLOEXEC), writer, context));
    /* Through a link, the file is replaced and the link stays. */
    g_autofree char *resolved = realpath(path, NULL);
    return conclude(path, replace_file(resolved ? resolved : path, access, writer, context));
}

int destination_create(const char *path, struct etl_access access, destination_writer *writer,
                       const void *context)
{
    return conclude(path, replace_file(path, access, writer, context));
}

void destination_put_bytes(FILE *stream, const void *bytes)
{
    size_t size;
    const void *data = g_bytes_get_data((GBytes *)bytes, &size);
    if (size > 0)
        fwrite(data, 1, size, stream);
}
