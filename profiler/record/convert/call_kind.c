#include "profiler/record/convert/call_kind.h"

#include <sys/stat.h>
#include <sys/syscall.h>

static enum wait_kind transfer_kind(const struct world *world, uint32_t tid, uint64_t fd)
{
    unsigned type = world_descriptor_type(world, tid, fd);
    return type == S_IFREG || type == S_IFBLK ? WAIT_DISK : WAIT_PIPE;
}

enum wait_kind call_kind(const struct world *world, uint32_t tid, const struct proc_call *call)
{
    /* A 32-bit process numbers its calls differently. */
    if (call->sp <= UINT32_MAX && call->pc <= UINT32_MAX)
        return WAIT_UNKNOWN;
    switch (call->number) {
    case -1:
        return WAIT_FAULT;
    case SYS_futex:
        return WAIT_FUTEX;
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
#ifdef SYS_pause
    case SYS_pause:
#endif
        return WAIT_SLEEP;
    case SYS_wait4:
    case SYS_waitid:
    case SYS_clone:
#ifdef SYS_vfork
    case SYS_vfork:
#endif
        return WAIT_CHILD;
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
        return transfer_kind(world, tid, call->arguments[0]);
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_msync:
    case SYS_sync:
    case SYS_syncfs:
    case SYS_getdents64:
    case SYS_io_getevents:
        return WAIT_DISK;
    case SYS_ppoll:
#ifdef SYS_poll
    case SYS_poll:
#endif
        return call->arguments[1] ? WAIT_PIPE : WAIT_SLEEP;
    case SYS_pselect6:
#ifdef SYS_select
    case SYS_select:
#endif
        return call->arguments[0] ? WAIT_PIPE : WAIT_SLEEP;
    case SYS_epoll_pwait:
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_splice:
        return WAIT_PIPE;
    case SYS_flock:
        return WAIT_OTHER;
    default:
        return WAIT_UNKNOWN;
    }
}
