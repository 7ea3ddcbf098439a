/* A Linux interface, through packet sockets. docs/ports.md says why not through DPDK's drivers. */
#include <arpa/inet.h>
#include <errno.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "targets/dpdk/complain.h"
#include "targets/dpdk/ports/linux_queue.h"
#include "targets/dpdk/ports/spread.h"

/* The kernel doubles it, and takes it only as frames wait. It holds any TCP window. */
#define BUFFER_BYTES (32 << 20)

struct linux_port {
    int index;
    bool sees_outgoing;
    uint16_t fanout_group;
};

static struct linux_port *details(const struct port *port)
{
    return (struct linux_port *)(port->queues + port->config.queues);
}

static bool set_option(int descriptor, int level, int name, int value)
{
    return !setsockopt(descriptor, level, name, &value, sizeof value);
}

static bool set_filter(const struct port *port, int descriptor, bool listens)
{
    uint32_t incoming = listens ? UINT32_MAX : 0;
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SKF_AD_OFF + SKF_AD_PKTTYPE),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PACKET_OUTGOING, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, details(port)->sees_outgoing ? incoming : 0),
        BPF_STMT(BPF_RET | BPF_K, incoming),
    };
    struct sock_fprog program = {sizeof steps / sizeof *steps, steps};

    return !setsockopt(descriptor, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program);
}

static bool join_fanout(struct port *port, int descriptor, bool is_first)
{
    struct sock_fprog program = spread_program();
    int fanout = details(port)->fanout_group | PACKET_FANOUT_CBPF << 16;
    socklen_t size = sizeof fanout;

    if (!is_first)
        return set_option(descriptor, SOL_PACKET, PACKET_FANOUT, fanout);
    if (!set_option(descriptor, SOL_PACKET, PACKET_FANOUT,
                    fanout | PACKET_FANOUT_FLAG_UNIQUEID << 16) ||
        getsockopt(descriptor, SOL_PACKET, PACKET_FANOUT, &fanout, &size))
        return false;
    details(port)->fanout_group = (uint16_t)fanout;
    return !setsockopt(descriptor, SOL_PACKET, PACKET_FANOUT_DATA, &program, sizeof program);
}

static void enlarge_buffers(const struct port *port, int descriptor, bool is_first)
{
    int granted = 0;
    socklen_t size = sizeof granted;

    if (set_option(descriptor, SOL_SOCKET, SO_RCVBUFFORCE, BUFFER_BYTES) &&
        set_option(descriptor, SOL_SOCKET, SO_SNDBUFFORCE, BUFFER_BYTES))
        return;
    set_option(descriptor, SOL_SOCKET, SO_RCVBUF, BUFFER_BYTES);
    set_option(descriptor, SOL_SOCKET, SO_SNDBUF, BUFFER_BYTES);
    getsockopt(descriptor, SOL_SOCKET, SO_RCVBUF, &granted, &size);
    if (granted < BUFFER_BYTES && is_first)
        complain("warning: %s: a burst may overflow its buffer; grant CAP_NET_ADMIN, or run "
                 "`sysctl net.core.rmem_max=%d net.core.wmem_max=%d`",
                 port->config.name, BUFFER_BYTES, BUFFER_BYTES);
}

static bool attach(struct port *port, int descriptor, bool is_first)
{
    const struct linux_port *own = details(port);
    struct packet_mreq promiscuous = {.mr_ifindex = own->index, .mr_type = PACKET_MR_PROMISC};
    struct sockaddr_ll address = {
        .sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL), .sll_ifindex = own->index};

    enlarge_buffers(port, descriptor, is_first);
    /* This only spares the filter some work: fanout and old kernels ignore it. */
    set_option(descriptor, SOL_PACKET, PACKET_IGNORE_OUTGOING, !own->sees_outgoing);
    return set_filter(port, descriptor, false) &&
           set_option(descriptor, SOL_PACKET, PACKET_VNET_HDR, 1) &&
           set_option(descriptor, SOL_PACKET, PACKET_AUXDATA, 1) &&
           set_option(descriptor, SOL_SOCKET, SO_TIMESTAMPNS, 1) &&
           !bind(descriptor, (struct sockaddr *)&address, sizeof address) &&
           !setsockopt(descriptor, SOL_PACKET, PACKET_ADD_MEMBERSHIP, &promiscuous,
                       sizeof promiscuous) &&
           (port->config.queues == 1 || join_fanout(port, descriptor, is_first));
}

static bool examine(struct port *port, int descriptor)
{
    const char *name = port->config.name;
    struct ifreq link = {0};

    (void)snprintf(link.ifr_name, sizeof link.ifr_name, "%s", name);
    if (ioctl(descriptor, SIOCGIFHWADDR, &link))
        return complain("%s: %s", name, strerror(errno));
    bool is_loopback = link.ifr_hwaddr.sa_family == ARPHRD_LOOPBACK;
    if (link.ifr_hwaddr.sa_family != ARPHRD_ETHER && !is_loopback)
        return complain("%s: is not an Ethernet interface", name);
    if (is_loopback && port->config.transmits)
        return complain("%s: a loopback interface can only be a tap", name);
    if (ioctl(descriptor, SIOCGIFFLAGS, &link) || !(link.ifr_flags & IFF_UP))
        return complain("%s: is down; run `ip link set dev %s up`", name, name);
    if (ioctl(descriptor, SIOCGIFMTU, &link))
        return complain("%s: %s", name, strerror(errno));
    port->mtu = link.ifr_mtu;
    /* A tap also watches what this machine sends, but on loopback all that arrives as well. */
    details(port)->sees_outgoing = !port->config.transmits && !is_loopback;
    return true;
}

static bool open_queue(struct port *port, uint32_t number)
{
    const char *name = port->config.name;
    int descriptor = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);

    if (descriptor < 0)
        return complain("%s: %s", name,
                        errno == EPERM ? "a live port needs root, or CAP_NET_RAW"
                                       : strerror(errno));
    struct port_queue *queue = port->queues[number] = linux_queue_open(descriptor);
    if (!queue) {
        close(descriptor);
        return complain("%s: no memory for its buffers", name);
    }
    queue->methods = port->methods;
    queue->port = port;
    if (number == 0 && !examine(port, descriptor))
        return false;
    return attach(port, descriptor, number == 0) || complain("%s: %s", name, strerror(errno));
}

static bool listen_to(struct port *port, bool listens)
{
    for (uint32_t i = 0; i < port->config.queues; i++)
        if (!set_filter(port, port->queues[i]->descriptor, listens))
            return false;
    return true;
}

static bool exists(const struct port *port)
{
    struct ifreq link = {.ifr_ifindex = details(port)->index};

    return !ioctl(port->queues[0]->descriptor, SIOCGIFNAME, &link) || errno != ENODEV;
}

static void close_port(struct port *port)
{
    for (uint32_t i = 0; i < port->config.queues && port->queues[i]; i++)
        linux_queue_close(port->queues[i]);
    free(port);
}

static const struct port_methods METHODS = {
    .receive = linux_queue_receive,
    .send = linux_queue_send,
    .flush = linux_queue_flush,
    .is_pressing = linux_queue_is_pressing,
    .count_missed = linux_queue_count_missed,
    .listen = listen_to,
    .exists = exists,
    .close = close_port,
};

struct port *linux_port_open(const struct port_config *config)
{
    int index = (int)if_nametoindex(config->name);
    if (!index) {
        complain("%s: no such interface; `ip link` lists them", config->name);
        return NULL;
    }
    struct port *port =
        calloc(1, sizeof *port + config->queues * sizeof(void *) + sizeof(struct linux_port));
    if (!port) {
        complain("%s: no memory for the port", config->name);
        return NULL;
    }
    *port = (struct port){.methods = &METHODS, .config = *config};
    details(port)->index = index;
    for (uint32_t i = 0; i < config->queues; i++) {
        if (!open_queue(port, i)) {
            close_port(port);
            return NULL;
        }
    }
    return port;
}
