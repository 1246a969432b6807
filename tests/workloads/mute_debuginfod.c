/* A libdebuginfod that waits and never calls back, as that of elfutils 0.192 does at a silent
 * server. */
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <unistd.h>

debuginfod_client *debuginfod_begin(void)
{
    static char client;
    return (debuginfod_client *)&client;
}

void debuginfod_set_user_data(debuginfod_client *client, void *value)
{
}

void debuginfod_set_progressfn(debuginfod_client *client, debuginfod_progressfn_t fn)
{
}

int debuginfod_find_debuginfo(debuginfod_client *client, const unsigned char *build_id,
                              int build_id_len, char **path)
{
    sleep(600);
    return -ETIME;
}
