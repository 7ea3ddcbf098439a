// An IPv4 router that inspects what it routes: `make P4=examples/router/router.p4`.
// It does not answer ARP, so its neighbours need a static entry for it.
#define WEIR_USER_METADATA bit<1> is_routed;

#include "weir_controls.p4"
#include "forward.p4"

#define IPV4_FIELDS {                                                                     \
    hdr.ipv4.version, hdr.ipv4.header_words, hdr.ipv4.dscp, hdr.ipv4.ecn,                 \
    hdr.ipv4.total_length, hdr.ipv4.id, hdr.ipv4.reserved, hdr.ipv4.dont_fragment,        \
    hdr.ipv4.more_fragments, hdr.ipv4.fragment_offset, hdr.ipv4.ttl, hdr.ipv4.protocol,   \
    hdr.ipv4.source, hdr.ipv4.destination, hdr.ipv4_options.options }

control VerifyIpv4(inout headers_t hdr, inout metadata_t meta) {
    apply {
        verify_checksum(hdr.ipv4.isValid(), IPV4_FIELDS, hdr.ipv4.checksum, HashAlgorithm.csum16);
    }
}

control RouterIngress(inout headers_t hdr, inout metadata_t meta,
                      inout standard_metadata_t standard) {
    WeirInspect() inspect;
    Forward() bridge;

    @name(".route_traffic")
    direct_counter(CounterType.packets_and_bytes) route_traffic;

    @name(".route")
    action route(port_t port, bit<48> source_mac, bit<48> next_hop_mac) {
        standard.egress_spec = port;
        hdr.ethernet.source = source_mac;
        hdr.ethernet.destination = next_hop_mac;
        hdr.ipv4.ttl = hdr.ipv4.ttl - 1;
        meta.is_routed = 1;
    }

    @name(".unreachable")
    action unreachable() { DROP(standard); }

    @name(".routes")
    table routes {
        key = { hdr.ipv4.destination : lpm @name("destination"); }
        actions = { route; unreachable; }
        default_action = unreachable();
        counters = route_traffic;
        size = 65536;
    }

    apply {
        inspect.apply(hdr, meta, standard);
        if (meta.is_to_forward == 1) {
            if (!hdr.ipv4.isValid()) {
                // Other protocols pass between the ports as they do in weir.p4.
                bridge.apply(meta, standard);
            } else if (hdr.ipv4.ttl <= 1 || standard.checksum_error == 1) {
                DROP(standard);
            } else {
                routes.apply();
            }
        }
    }
}

control UpdateIpv4(inout headers_t hdr, inout metadata_t meta) {
    apply {
        update_checksum(meta.is_routed == 1, IPV4_FIELDS, hdr.ipv4.checksum, HashAlgorithm.csum16);
    }
}

V1Switch(WeirParser(), VerifyIpv4(), RouterIngress(), WeirEgress(), UpdateIpv4(), WeirDeparser())
    main;
