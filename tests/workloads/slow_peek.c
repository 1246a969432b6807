/* Preloaded, it holds the recorder up when it first finds a word of its target still empty. */
#include <stdbool.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

ssize_t process_vm_readv(pid_t pid, const struct iovec *lvec, unsigned long liovcnt,
                         const struct iovec *rvec, unsigned long riovcnt, unsigned long flags)
{
    static bool has_stalled;
    ssize_t count = syscall(SYS_process_vm_readv, pid, lvec, liovcnt, rvec, riovcnt, flags);
    if (!has_stalled && count == sizeof(long) && *(const long *)lvec->iov_base == 0) {
        has_stalled = true;
        usleep(60000);
    }
    return count;
}
