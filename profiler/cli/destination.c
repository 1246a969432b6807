#include "profiler/cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profiler/trace/etl_reader.h"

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

static int replace_file(const char *path, destination_writer *writer, const void *context)
{
    /* Through a link, the file is replaced and the link stays. */
    g_autofree char *resolved = realpath(path, NULL);
    const char *target = resolved ? resolved : path;
    g_autofree char *temporary = g_strconcat(target, ".XXXXXX", NULL);
    int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0666);

    int failure = write_to(fd, writer, context);
    if (!failure && rename(temporary, target) < 0)
        failure = errno;
    if (failure && fd >= 0)
        unlink(temporary);
    return failure;
}

int destination_write(const char *path, destination_writer *writer, const void *context)
{
    if (!path || g_str_equal(path, "-")) {
        writer(stdout, context);
        return cli_finish(EXIT_DONE);
    }

    struct stat status;
    bool is_special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    int failure = is_special ? write_to(open(path, O_WRONLY | O_CLOEXEC), writer, context)
                             : replace_file(path, writer, context);
    if (failure)
        cli_say("cannot write '%s': %s", path, g_strerror(failure));
    else
        cli_say("wrote %s", path);
    return failure ? EXIT_FAILED : EXIT_DONE;
}

static void write_bytes(FILE *stream, const void *bytes)
{
    size_t size;
    const void *data = g_bytes_get_data((GBytes *)bytes, &size);
    if (size > 0)
        fwrite(data, 1, size, stream);
}

int destination_write_bytes(const char *path, GBytes *bytes)
{
    return destination_write(path, write_bytes, bytes);
}

bool destination_is_trace(const char *path)
{
    g_autoptr(EtlReader) reader =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? etl_reader_open(path, NULL) : NULL;
    return reader;
}
