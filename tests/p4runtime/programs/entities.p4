// One of each thing that P4Runtime can address. No packet ever runs through it.
#include <core.p4>
#include <v1model.p4>

struct headers_t {}

struct metadata_t {
    bit<32> address;
    bit<12> vlan;
    bit<16> port;
    bit<8> protocol;
    bit<2> colour;
    bit<16> level;
    int<12> balance;
}

struct sighting_t {
    bit<32> address;
    bit<16> port;
}

parser Parse(packet_in packet, out headers_t hdr, inout metadata_t meta,
             inout standard_metadata_t standard) {
    state start { transition accept; }
}

control Entities(inout headers_t hdr, inout metadata_t meta, inout standard_metadata_t standard) {
    @name(".seen") counter(4, CounterType.packets_and_bytes) seen;
    @name(".limits") meter(8, MeterType.bytes) limits;
    @name(".levels") register<bit<16>>(4) levels;
    @name(".balances") register<int<12>>(2) balances;
    @name(".hits") direct_counter(CounterType.packets_and_bytes) hits;
    @name(".pace") direct_meter<bit<2>>(MeterType.packets) pace;

    @name(".send") action send(bit<9> port) { standard.egress_spec = port; }
    @name(".discard") action discard() { mark_to_drop(standard); }
    @name(".permit") action permit() { pace.read(meta.colour); }
    @name(".report") action report() { digest<sighting_t>(1, {meta.address, meta.port}); }

    @name(".vlans") table vlans {
        key = { meta.vlan : exact @name("vlan"); }
        actions = { send; @defaultonly discard; @tableonly report; }
        default_action = send(7);
        size = 4;
    }
    @name(".routes") table routes {
        key = { meta.address : lpm @name("address"); }
        actions = { send; discard; }
        const default_action = discard();
        size = 100000;
    }
    @name(".acl") table acl {
        key = {
            meta.address : ternary @name("address");
            meta.port : range @name("port");
            meta.protocol : optional @name("protocol");
        }
        actions = { permit; discard; }
        default_action = permit();
        counters = hits;
        meters = pace;
    }
    @name(".fixed") table fixed {
        key = { meta.protocol : ternary @name("protocol"); }
        actions = { send; discard; }
        const entries = {
            6 : send(1);
            _ : discard();
        }
    }

    apply {
        vlans.apply();
        routes.apply();
        acl.apply();
        fixed.apply();
        seen.count(0);
        limits.execute_meter(0, meta.colour);
        levels.read(meta.level, 0);
        balances.read(meta.balance, 0);
    }
}

control Nothing(inout headers_t hdr, inout metadata_t meta, inout standard_metadata_t standard) {
    apply {}
}
control Checksums(inout headers_t hdr, inout metadata_t meta) { apply {} }
control Deparse(packet_out packet, in headers_t hdr) { apply {} }

V1Switch(Parse(), Checksums(), Entities(), Nothing(), Checksums(), Deparse()) main;
