#include "profiler/system/packet.h"

#include <string.h>
#include <sys/socket.h>

union attached_fds {
    struct cmsghdr header;
    char room[CMSG_SPACE(PACKET_MOST_FDS * sizeof(int))];
};

bool packet_send(int socket, const void *body, size_t size, const int *fds, size_t fd_count)
{
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)body, size}, .msg_iovlen = 1};
    union attached_fds attached = {.room = {0}};
    if (fd_count > 0) {
        attached.header =
            (struct cmsghdr){CMSG_LEN(fd_count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(&attached.header), fds, fd_count * sizeof(int));
        message.msg_control = &attached;
        message.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
    }
    return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

bool packet_receive(int socket, void *body, size_t size, int *fds, size_t fd_room)
{
    union attached_fds attached;
    struct msghdr message = {.msg_iov = &(struct iovec){body, size},
                             .msg_iovlen = 1,
                             .msg_control = &attached,
                             .msg_controllen = CMSG_LEN(fd_room * sizeof(int))};
    if (recvmsg(socket, &message, 0) != (ssize_t)size)
        return false;
    memset(fds, -1, fd_room * sizeof(int));
    if (CMSG_FIRSTHDR(&message))
        memcpy(fds, CMSG_DATA(&attached.header), attached.header.cmsg_len - CMSG_LEN(0));
    return true;
}
