/* Messages with descriptors attached, on the socket to one of our helper processes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    PACKET_MOST_FDS = 16
};

/* Never waits. False with errno set. */
bool packet_send(int socket, const void *body, size_t size, const int *fds, size_t fd_count);

/* Waits for a body of just this size. The places in `fds` that get no descriptor are set to -1. */
bool packet_receive(int socket, void *body, size_t size, int *fds, size_t fd_room);
