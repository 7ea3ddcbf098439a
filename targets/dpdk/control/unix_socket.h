/* Sockets in the run folder, whose path may be longer than a socket's address. */
#ifndef WEIR_DPDK_CONTROL_UNIX_SOCKET_H
#define WEIR_DPDK_CONTROL_UNIX_SOCKET_H

/* Replaces the socket that a dead process left. Both return -1 with errno set. */
int unix_listen(const char *folder, const char *name);
int unix_connect(const char *folder, const char *name);

#endif
