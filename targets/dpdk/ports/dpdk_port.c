/* A device that DPDK drives. Where it has too few queues, the workers share its first. */
#include <net/if.h>
#include <rte_dev.h>
#include <rte_ethdev.h>
#include <rte_pci.h>
#include <rte_spinlock.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "targets/dpdk/clock.h"
#include "targets/dpdk/complain.h"
#include "targets/dpdk/ports/port.h"

#define JUMBO_MTU 9000
/* One buffer holds a jumbo frame, so no driver has to scatter. */
#define JUMBO_BUFFER_BYTES (RTE_PKTMBUF_HEADROOM + 9728)
#define DESCRIPTORS 1024
#define SEND_PATIENCE (2 * MILLISECOND)

struct device {
    uint16_t id;
    bool is_started;
    atomic_bool listens;
    uint16_t receive_queues, send_queues;
    rte_spinlock_t send_lock;
    struct rte_mempool *pool;
};

struct dpdk_queue {
    struct port_queue base;
    struct device *device;
    uint16_t number, held, waiting;
    bool is_stalled;
    struct rte_mbuf *incoming[PORT_BURST], *outgoing[PORT_BURST];
};

static struct device *device_of(const struct port *port)
{
    return (struct device *)(port->queues + port->config.queues);
}

bool is_pci_address(const char *name)
{
    struct rte_pci_addr address;
    char before_arguments[PCI_PRI_STR_SIZE + 4];

    (void)snprintf(before_arguments, sizeof before_arguments, "%.*s", (int)strcspn(name, ","),
                   name);
    return !rte_pci_addr_parse(before_arguments, &address);
}

bool is_dpdk_device(const char *name)
{
    bool is_virtual = !strncmp(name, "net_", 4) && (strchr(name, ',') || !if_nametoindex(name));

    return is_virtual || is_pci_address(name);
}

static uint32_t receive(struct port_queue *base, struct arrival *arrivals)
{
    struct dpdk_queue *queue = (struct dpdk_queue *)base;
    const struct device *device = queue->device;
    uint32_t count = 0;

    rte_pktmbuf_free_bulk(queue->incoming, queue->held);
    queue->held = 0;
    if (queue->number >= device->receive_queues || !device->listens)
        return 0;
    queue->held = rte_eth_rx_burst(device->id, queue->number, queue->incoming, PORT_BURST);

    uint64_t now = queue->held ? clock_read(CLOCK_REALTIME) : 0;
    for (uint16_t i = 0; i < queue->held; i++) {
        struct rte_mbuf *buffer = queue->incoming[i];

        if (rte_pktmbuf_linearize(buffer))
            base->counts.unreadable++;
        else
            arrivals[count++] = (struct arrival){.bytes = rte_pktmbuf_mtod(buffer, uint8_t *),
                                                 .length = buffer->data_len,
                                                 .nanoseconds = now};
    }
    return count;
}

static uint16_t transmit(struct dpdk_queue *queue, uint16_t first)
{
    struct device *device = queue->device;
    uint16_t count = queue->waiting - first;

    if (device->send_queues == queue->base.port->config.queues)
        return rte_eth_tx_burst(device->id, queue->number, queue->outgoing + first, count);
    rte_spinlock_lock(&device->send_lock);
    count = rte_eth_tx_burst(device->id, 0, queue->outgoing + first, count);
    rte_spinlock_unlock(&device->send_lock);
    return count;
}

static void flush(struct port_queue *base)
{
    struct dpdk_queue *queue = (struct dpdk_queue *)base;

    if (!queue->waiting)
        return;
    uint16_t sent = transmit(queue, 0);

    /* A full ring soon has room, but a dead link must not hold up the other ports. */
    if (sent < queue->waiting && !queue->is_stalled) {
        uint64_t deadline = clock_read(CLOCK_MONOTONIC) + SEND_PATIENCE;
        while (sent < queue->waiting && clock_read(CLOCK_MONOTONIC) < deadline)
            sent += transmit(queue, sent);
    }
    queue->is_stalled = sent < queue->waiting;
    rte_pktmbuf_free_bulk(queue->outgoing + sent, queue->waiting - sent);
    base->counts.sent += sent;
    base->counts.unsent += queue->waiting - sent;
    queue->waiting = 0;
}

static void send_frame(struct port_queue *base, const struct departure *frame)
{
    struct dpdk_queue *queue = (struct dpdk_queue *)base;
    uint32_t length = frame->head_length + frame->tail_length;
    bool fits = length <= base->port->mtu + RTE_ETHER_HDR_LEN + 2 * RTE_VLAN_HLEN;
    struct rte_mbuf *buffer = fits ? rte_pktmbuf_alloc(queue->device->pool) : NULL;

    if (!buffer) {
        base->counts.unsent++;
        return;
    }
    departure_copy(frame, (uint8_t *)rte_pktmbuf_append(buffer, length));
    queue->outgoing[queue->waiting++] = buffer;
    if (queue->waiting == PORT_BURST)
        flush(base);
}

/* A card's ring fills in less time than a thread takes to wake. */
static bool is_pressing(struct port_queue *queue)
{
    (void)queue;
    return true;
}

static void count_missed(struct port_queue *base)
{
    const struct dpdk_queue *queue = (struct dpdk_queue *)base;
    struct rte_eth_stats stats;

    if (queue->number == 0 && !rte_eth_stats_get(queue->device->id, &stats))
        base->counts.missed = stats.imissed + stats.ierrors + stats.rx_nombuf;
}

static bool listen_to(struct port *port, bool listens)
{
    /* What overflowed before the start was not lost by us. */
    if (listens)
        rte_eth_stats_reset(device_of(port)->id);
    device_of(port)->listens = listens;
    return true;
}

static bool exists(const struct port *port)
{
    return !rte_eth_dev_is_removed(device_of(port)->id);
}

static void close_port(struct port *port)
{
    const struct device *device = device_of(port);

    if (device->is_started) {
        rte_eth_dev_stop(device->id);
        rte_eth_dev_close(device->id);
    }
    rte_mempool_free(device->pool);
    for (uint32_t i = 0; i < port->config.queues; i++)
        free(port->queues[i]);
    free(port);
}

static const struct port_methods METHODS = {
    receive, send_frame, flush, is_pressing, count_missed, listen_to, exists, close_port,
};

static bool probe(struct device *device, const char *name)
{
    struct rte_dev_iterator iterator;
    int failure = rte_dev_probe(name);

    /* The EAL has already probed the PCI devices that it was allowed. */
    if ((!failure || failure == -EEXIST) && !rte_eth_iterator_init(&iterator, name)) {
        device->id = rte_eth_iterator_next(&iterator);
        rte_eth_iterator_cleanup(&iterator);
        if (device->id != RTE_MAX_ETHPORTS)
            return true;
    }
    return complain("%s: %s", name,
                    is_pci_address(name)
                        ? "DPDK has no such port; bind it with `dpdk-devbind.py -b vfio-pci`"
                        : "DPDK could not make this device; `weir doctor -i` looks for its driver, "
                          "and --eal=--log-level=info says more");
}

static int configure(struct port *port, struct device *device)
{
    struct rte_eth_dev_info info;
    struct rte_eth_conf config = {0};
    uint16_t queues = port->config.queues;
    int failure = rte_eth_dev_info_get(device->id, &info);

    if (failure)
        return failure;
    uint64_t hashes = info.flow_type_rss_offloads & RTE_ETH_RSS_IP;
    device->receive_queues = hashes && queues <= info.max_rx_queues ? queues : 1;
    device->send_queues = queues <= info.max_tx_queues ? queues : 1;

    /* A key of one repeated pair of bytes sends both directions to the same queue. */
    static uint8_t key[UINT8_MAX];
    for (size_t i = 0; i < sizeof key; i++)
        key[i] = i % 2 ? 0x5a : 0x6d;
    if (device->receive_queues > 1) {
        config.rxmode.mq_mode = RTE_ETH_MQ_RX_RSS;
        config.rx_adv_conf.rss_conf =
            (struct rte_eth_rss_conf){info.hash_key_size ? key : NULL, info.hash_key_size, hashes};
    }

    /* Virtual devices carry more than the length that they let us configure. */
    uint32_t configurable = info.max_rx_pktlen - RTE_ETHER_HDR_LEN - RTE_ETHER_CRC_LEN;
    port->mtu = info.max_mtu >= JUMBO_MTU ? JUMBO_MTU : RTE_MIN(info.max_mtu, RTE_ETHER_MTU);
    config.rxmode.mtu = info.max_mtu == UINT16_MAX ? RTE_MIN(port->mtu, configurable) : port->mtu;
    return rte_eth_dev_configure(device->id, device->receive_queues, device->send_queues, &config);
}

/* Without huge pages a pool would leave a gap before each page's end. Addresses are then virtual,
 * so no device needs that, and the AF_XDP driver takes the pool to have no gaps. */
static int make_pool(struct device *device, uint32_t buffers, uint16_t size, int socket)
{
    char name[RTE_MEMPOOL_NAMESIZE];
    struct rte_pktmbuf_pool_private layout = {.mbuf_data_room_size = size};
    unsigned flags = rte_eal_has_hugepages() ? 0 : RTE_MEMPOOL_F_NO_IOVA_CONTIG;

    (void)snprintf(name, sizeof name, "port%u", device->id);
    device->pool = rte_mempool_create(name, buffers, sizeof(struct rte_mbuf) + size, 4 * PORT_BURST,
                                      sizeof layout, rte_pktmbuf_pool_init, &layout,
                                      rte_pktmbuf_init, NULL, socket, flags);
    return device->pool ? 0 : -rte_errno;
}

static int set_up_queues(struct port *port, struct device *device)
{
    int socket = rte_eth_dev_socket_id(device->id);
    uint16_t in = DESCRIPTORS, out = DESCRIPTORS;
    int failure = rte_eth_dev_adjust_nb_rx_tx_desc(device->id, &in, &out);
    uint32_t buffers = device->receive_queues * in + device->send_queues * out +
                       port->config.queues * 16 * PORT_BURST;
    uint16_t size = port->mtu == JUMBO_MTU ? JUMBO_BUFFER_BYTES : RTE_MBUF_DEFAULT_BUF_SIZE;

    if (!failure)
        failure = make_pool(device, buffers, size, socket);
    for (uint16_t i = 0; i < device->receive_queues && !failure; i++)
        failure = rte_eth_rx_queue_setup(device->id, i, in, socket, NULL, device->pool);
    for (uint16_t i = 0; i < device->send_queues && !failure; i++)
        failure = rte_eth_tx_queue_setup(device->id, i, out, socket, NULL);
    return failure;
}

static bool start(struct port *port, struct device *device)
{
    const char *name = port->config.name;
    int failure = configure(port, device);

    if (failure || (failure = set_up_queues(port, device)) ||
        (failure = rte_eth_dev_start(device->id)))
        return complain("%s: DPDK could not start it: %s", name, rte_strerror(-failure));
    device->is_started = true;
    if (!strncmp(name, "net_af_", strlen("net_af_")))
        complain(
            "warning: %s: this driver cannot handle offloads; give the interface's own name, or "
            "run `ethtool -K DEVICE gro off` here and `ethtool -K DEVICE tx off` at a veth's far "
            "end",
            name);
    failure = rte_eth_promiscuous_enable(device->id);
    if (failure && failure != -ENOTSUP)
        complain("warning: %s: is not promiscuous: %s", name, rte_strerror(-failure));

    for (uint32_t i = 0; i < port->config.queues; i++) {
        struct dpdk_queue *queue = calloc(1, sizeof *queue);
        if (!queue)
            return complain("%s: no memory for its queues", name);
        queue->base = (struct port_queue){.methods = &METHODS, .port = port, .descriptor = -1};
        queue->device = device;
        queue->number = i;
        port->queues[i] = &queue->base;
    }
    return true;
}

struct port *dpdk_port_open(const struct port_config *config)
{
    struct port *port =
        calloc(1, sizeof *port + config->queues * sizeof(void *) + sizeof(struct device));

    if (!port) {
        complain("%s: no memory for the port", config->name);
        return NULL;
    }
    *port = (struct port){.methods = &METHODS, .config = *config};
    if (probe(device_of(port), config->name) && start(port, device_of(port)))
        return port;
    close_port(port);
    return NULL;
}
