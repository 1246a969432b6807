/* A library to preload into the recorder: each write to its trace takes 10 ms, as on a busy disk.
 */
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    usleep(10000);
    return syscall(SYS_pwrite64, fd, buf, n, offset);
}
