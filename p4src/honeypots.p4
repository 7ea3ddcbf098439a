// A match comes too late to move its own TCP connection. So `redirect` starts a diversion: for a
// while, all that the client sends to that port of that server goes to the honeypot instead.
//
// Records are found by a hash and compared in full. One that is overwritten only ends early, and
// its packets are then inspected like any others.
#ifndef WEIR_HONEYPOTS_P4
#define WEIR_HONEYPOTS_P4

#ifdef WITHOUT_HONEYPOTS

// `redirect` then only denies.
control RecallDiversion(inout headers_t hdr, inout metadata_t meta,
                        in standard_metadata_t standard) {
    apply {}
}

control Divert(inout headers_t hdr, inout metadata_t meta, in standard_metadata_t standard) {
    apply {}
}

#else

#define MIX(value) ((value) * 32w0x9e3779b1)
#define STIR(address) MIX((address)[95:64] ^ (address)[31:0])
#define SERVICE(port) (8w0 ++ hdr.request.protocol ++ (port))
#define DIVERSION_SLOT(client, server, port) \
    (MIX(MIX(STIR(client)) + STIR(server) + SERVICE(port)) >> (32 - DIVERSION_BITS))
#define CALLER_SLOT(client, port) (MIX(STIR(client) + SERVICE(port)) >> (32 - DIVERSION_BITS))

// 4295 / 2^32 is a millionth.
#define NOW_SECONDS(meta, standard) (NOW_MICROSECONDS(meta, standard) * 4295)[63:32]

#define HAS_PORTS (hdr.request.shape == WEIR_SHAPE_WHOLE && meta.layer != WEIR_LAYER_WRAPPER && \
    (hdr.request.protocol == WEIR_PROTOCOL_TCP || hdr.request.protocol == WEIR_PROTOCOL_UDP))

// When the last diversion ends, or 0. Until there is one, a packet reads nothing else here.
@id(REGISTER_DIVERSIONS_END) @name(".diversions_end")
register<bit<32>>(1) diversions_end;

// Diversions: the end in seconds, then honeypot, protocol and the server's port.
@id(REGISTER_DIVERSION_TERMS) @name(".diversion_terms")
register<bit<64>>(1 << DIVERSION_BITS) diversion_terms;
@id(REGISTER_DIVERSION_CLIENTS) @name(".diversion_clients")
register<bit<128>>(1 << DIVERSION_BITS) diversion_clients;
@id(REGISTER_DIVERSION_SERVERS) @name(".diversion_servers")
register<bit<128>>(1 << DIVERSION_BITS) diversion_servers;

// Callers, which is what a reply needs. The terms: protocol, the client's port, the honeypot's.
@id(REGISTER_CALLER_TERMS) @name(".caller_terms")
register<bit<64>>(1 << DIVERSION_BITS) caller_terms;
@id(REGISTER_CALLER_CLIENTS) @name(".caller_clients")
register<bit<128>>(1 << DIVERSION_BITS) caller_clients;
@id(REGISTER_CALLER_HONEYPOTS) @name(".caller_honeypots")
register<bit<128>>(1 << DIVERSION_BITS) caller_honeypots;
@id(REGISTER_CALLER_SERVERS) @name(".caller_servers")
register<bit<128>>(1 << DIVERSION_BITS) caller_servers;
// The server's port, the wire port, and the two MAC addresses that the client used.
@id(REGISTER_CALLER_LINKS) @name(".caller_links")
register<bit<128>>(1 << DIVERSION_BITS) caller_links;

#define CALLER_TERMS(client_port, honeypot_port) (SERVICE(client_port) ++ 16w0 ++ (honeypot_port))

// Finds the packets of a diversion in either direction. They are not inspected.
control RecallDiversion(inout headers_t hdr, inout metadata_t meta,
                        in standard_metadata_t standard) {
    apply {
        bit<32> end;
        diversions_end.read(end, 0);
        if (end == 0) {
            return;
        }
        bit<32> now = NOW_SECONDS(meta, standard);
        if (now > end) {
            diversions_end.write(0, 0);
        } else if (HAS_PORTS && meta.outcome == WEIR_OUTCOME_PERMITTED &&
                   hdr.request.enforce != 0) {
            bit<64> terms;
            bit<128> client;
            bit<128> other;
            bit<32> slot =
                DIVERSION_SLOT(meta.source, meta.destination, hdr.request.destination_port);
            diversion_terms.read(terms, slot);
            if (now <= terms[63:32] &&
                (terms[31:0] & 0xffffff) == SERVICE(hdr.request.destination_port)) {
                diversion_clients.read(client, slot);
                diversion_servers.read(other, slot);
                if (client == meta.source && other == meta.destination) {
                    meta.honeypot = terms[31:24];
                    meta.seconds = 0;
                    meta.outcome = WEIR_OUTCOME_DENIED;
                    return;
                }
            }

            slot = CALLER_SLOT(meta.destination, hdr.request.destination_port);
            caller_terms.read(terms, slot);
            if (terms == CALLER_TERMS(hdr.request.destination_port, hdr.request.source_port)) {
                caller_clients.read(client, slot);
                caller_honeypots.read(other, slot);
                if (client == meta.destination && other == meta.source) {
                    meta.way = WAY_REPLY;
                }
            }
        }
    }
}

// Rewrites a packet for its honeypot, or a honeypot's reply for its client.
control Divert(inout headers_t hdr, inout metadata_t meta, in standard_metadata_t standard) {
    SetEndpoint() set_endpoint;

    bit<128> new_address;
    bit<16> new_port;
    bit<48> new_mac;
    bit<8> way;

    // A `service_port` or a `mac` of 0 leaves the packet's own.
    @id(ACTION_HONEYPOT_BEYOND) @name(".honeypot_beyond")
    action honeypot_beyond(bit<128> address, bit<16> service_port, bit<48> mac) {
        new_address = address;
        new_port = service_port;
        new_mac = mac;
        way = WAY_ONWARD;
    }

    @id(ACTION_HONEYPOT_ON_PORT) @name(".honeypot_on_port")
    action honeypot_on_port(bit<128> address, bit<16> service_port, bit<48> mac, port_t port) {
        new_address = address;
        new_port = service_port;
        new_mac = mac;
        way = WAY_PORT;
        meta.port = port;
    }

    @id(TABLE_HONEYPOTS) @name(".honeypots")
    table honeypots {
        key = {
            meta.honeypot : exact @name("honeypot");
            hdr.request.ip_version : exact @name("ip_version");
        }
        actions = { honeypot_beyond; honeypot_on_port; NoAction; }
        const default_action = NoAction();
        size = 2 * WEIR_HONEYPOTS;
    }

    apply {
        // The host sends on a parcel's frames as they were. With a routing header, the transport
        // checksum covers another destination.
        bool can_rewrite = meta.parcel == 0 && meta.layer == WEIR_LAYER_NONE;
        if (hdr.ipv6_extension.isValid()) {
            can_rewrite = can_rewrite && hdr.ipv6.next_header != IPV6_ROUTING;
        }
        bit<1> is_reply = 0;
        bit<32> slot;
        new_address = 0;
        new_port = 0;
        new_mac = 0;
        way = WAY_BY_OUTCOME;

        if (meta.way == WAY_REPLY) {
            meta.way = WAY_BY_OUTCOME;
            if (!can_rewrite) {
                meta.outcome = WEIR_OUTCOME_DENIED;
                return;
            }
            bit<128> link;
            slot = CALLER_SLOT(meta.destination, hdr.request.destination_port);
            caller_servers.read(new_address, slot);
            caller_links.read(link, slot);
            new_port = link[127:112];
            meta.port = (port_t)(link[111:96] & HOST_HEADER_PORT_MASK);
            hdr.ethernet.source = link[95:48];
            hdr.ethernet.destination = link[47:0];
            is_reply = 1;
            way = WAY_PORT;
        } else {
            if (!HAS_PORTS) {
                return;
            }
            bit<128> client = meta.source;
            if (meta.direction == WEIR_TO_CLIENT) {
                client = meta.destination;
            }
            slot = DIVERSION_SLOT(client, meta.server, meta.server_port);
            honeypots.apply();
            if (way == WAY_BY_OUTCOME) {
                // The honeypot was deleted, and its diversions end with it.
                if (meta.seconds == 0) {
                    diversion_terms.write(slot, 0);
                }
                return;
            }
            if (meta.seconds != 0) {
                bit<32> end = NOW_SECONDS(meta, standard) + meta.seconds;
                bit<32> last_end;
                diversion_clients.write(slot, client);
                diversion_servers.write(slot, meta.server);
                diversion_terms.write(
                    slot, end ++ meta.honeypot ++ hdr.request.protocol ++ meta.server_port);
                diversions_end.read(last_end, 0);
                if (end > last_end) {
                    diversions_end.write(0, end);
                }
            }
            if (meta.direction == WEIR_TO_CLIENT || !can_rewrite) {
                return;
            }

            if (new_port == 0) {
                new_port = meta.server_port;
            }
            slot = CALLER_SLOT(client, hdr.request.source_port);
            caller_clients.write(slot, client);
            caller_honeypots.write(slot, new_address);
            caller_servers.write(slot, meta.server);
            caller_links.write(slot, meta.server_port ++ (bit<16>)meta.wire_port ++
                                         hdr.ethernet.destination ++ hdr.ethernet.source);
            caller_terms.write(slot, CALLER_TERMS(hdr.request.source_port, new_port));
            if (new_mac != 0) {
                hdr.ethernet.destination = new_mac;
            }
        }
        set_endpoint.apply(hdr, meta, is_reply, new_address, new_port);
        meta.way = way;
    }
}

#endif
#endif
