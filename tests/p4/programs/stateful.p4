// v1model's externs, every match kind, header stacks and signed arithmetic.
// A frame is a command header, then what its `layout` says, then a payload.
#include <core.p4>
#include <v1model.p4>

enum bit<8> Do {
    NOTHING = 0, METER = 1, COUNT = 2, ADD_TO_REGISTER = 3, HASH = 4, CLONE = 5,
    CLONE_IN_EGRESS = 6, MULTICAST = 7, DIGEST = 8, MATCH = 9, ROUTE = 10, PUSH = 11, POP = 12,
    SIGNED = 13, RANDOM = 14, TRUNCATE = 15, TIME = 16, CLONE_AND_DROP = 17, INDEX = 18,
    SLICE = 19, CLONE_FOREVER = 20
}

header command_t {
    Do what;
    bit<8> layout;
    bit<32> a;
    bit<32> b;
    bit<64> answer;
}

// Egress fills this in, if the frame has one.
header trace_t {
    bit<8> instance_type;
    bit<16> instance;
    bit<16> length;
    bit<8> kept;
    bit<8> lost;
    bit<8> passes;
}

header label_t { bit<7> value; bit<1> is_last; }

header summed_t { bit<4> high; bit<12> low; bit<8> odd; bit<16> checksum; }

header signed_t {
    int<8> a;
    int<8> b;
    int<8> sum;
    int<8> saturated_sum;
    int<8> saturated_difference;
    int<8> shifted;
    int<32> widened;
    bit<8> unsigned_sum;
    bit<8> unsigned_difference;
    bit<8> is_less;
}

struct headers_t {
    command_t command;
    trace_t trace;
    label_t[3] labels;
    summed_t summed;
    signed_t numbers;
}

struct metadata_t {
    @field_list(1) bit<8> kept;
    bit<8> lost;
    bit<2> colour;
}

struct seen_t { bit<32> a; bit<9> port; bit<8> constant; }

parser Parse(packet_in packet, out headers_t hdr, inout metadata_t meta,
             inout standard_metadata_t standard) {
    state start {
        packet.extract(hdr.command);
        transition select(hdr.command.layout) {
            1: trace;
            2: label;
            3: summed;
            4: numbers;
            default: accept;
        }
    }
    state trace { packet.extract(hdr.trace); transition accept; }
    state label {
        packet.extract(hdr.labels.next);
        meta.lost = (bit<8>)hdr.labels.last.value;
        transition select(hdr.labels.last.is_last) { 0: label; default: accept; }
    }
    state summed { packet.extract(hdr.summed); transition accept; }
    state numbers { packet.extract(hdr.numbers); transition accept; }
}

control Verify(inout headers_t hdr, inout metadata_t meta) {
    apply {
        verify_checksum_with_payload(
            hdr.summed.isValid(), { hdr.summed.high, hdr.summed.low, hdr.summed.odd },
            hdr.summed.checksum, HashAlgorithm.csum16);
    }
}

control Before(inout headers_t hdr, inout metadata_t meta, inout standard_metadata_t standard) {
    @name(".packet_meter") meter(16000000, MeterType.packets) packet_meter;
    @name(".byte_meter") meter(4, MeterType.bytes) byte_meter;
    @name(".traffic") counter(4, CounterType.packets_and_bytes) traffic;
    @name(".totals") register<bit<48>>(16000000) totals;
    @name(".route_traffic") direct_counter(CounterType.packets_and_bytes) route_traffic;
    @name(".route_meter") direct_meter<bit<2>>(MeterType.packets) route_meter;

    @name(".answer") action answer(bit<32> value) { hdr.command.answer = (bit<64>)value; }
    @name(".route") action route(bit<32> value) {
        route_meter.read(meta.colour);
        hdr.command.answer = (bit<64>)(meta.colour ++ value);
    }

    @name(".kinds") table kinds {
        key = {
            hdr.command.a : range @name("a");
            hdr.command.b : ternary @name("b");
            standard.ingress_port : optional @name("port");
        }
        actions = { answer; }
        size = 4096;
    }
    @name(".routes") table routes {
        key = { hdr.command.a : lpm @name("a"); }
        actions = { route; }
        counters = route_traffic;
        meters = route_meter;
        size = 4096;
    }
    @name(".parts") table parts {
        key = {
            hdr.command.a[15:8] : exact @name("slice");
            hdr.command.b & 0xf0 : exact @name("masked");
            hdr.trace.isValid() : exact @name("is_traced");
        }
        actions = { answer; }
    }
    @name(".fixed") table fixed {
        key = { hdr.command.a : range; hdr.command.b : optional; }
        actions = { answer; }
        const entries = { (5 .. 9, 1) : answer(1); (7 .. 20, _) : answer(2); }
    }

    apply {
        Do what = hdr.command.what;
        bit<32> a = hdr.command.a;
        bit<32> b = hdr.command.b;
        standard.egress_spec = 1;
        meta.kept = 7;
        if (what == Do.NOTHING) {
            log_msg("a is {}", { a });
            hdr.command.answer = (bit<64>)(meta.lost ++ 7w0 ++ standard.checksum_error);
            if (standard.parser_error == error.StackOutOfBounds) { hdr.command.a = 0xbad; }
        } else if (what == Do.METER) {
            if (b == 0) {
                packet_meter.execute_meter(a, hdr.command.answer);
            } else {
                byte_meter.execute_meter(a, hdr.command.answer);
            }
        } else if (what == Do.COUNT) {
            traffic.count(a);
        } else if (what == Do.ADD_TO_REGISTER) {
            bit<48> total;
            totals.read(total, a);
            totals.write(a, total + (bit<48>)b);
            hdr.command.answer = (bit<64>)total;
        } else if (what == Do.HASH) {
            bit<64> result = 0;
            bit<64> all = 1 << 32;
            if (b == 0) { hash(result, HashAlgorithm.crc32, 64w0, { a, 8w1 }, all); }
            if (b == 1) { hash(result, HashAlgorithm.crc16, 64w0, { a, 8w1 }, all); }
            if (b == 2) { hash(result, HashAlgorithm.csum16, 64w0, { a, 8w1 }, all); }
            if (b == 3) { hash(result, HashAlgorithm.xor16, 64w0, { a, 8w1 }, all); }
            if (b == 4) { hash(result, HashAlgorithm.identity, 64w1000, { a }, 64w10); }
            if (b == 5) {
                hash(result, HashAlgorithm.identity, 64w0,
                     { standard.ingress_port, hdr.labels[0].value, hdr.command.layout }, all);
            }
            hdr.command.answer = result;
        } else if (what == Do.CLONE || what == Do.CLONE_AND_DROP) {
            meta.lost = 9;
            hdr.command.answer = 1;
            clone_preserving_field_list(CloneType.I2E, a, 1);
            if (what == Do.CLONE_AND_DROP) { mark_to_drop(standard); }
        } else if (what == Do.CLONE_IN_EGRESS || what == Do.MULTICAST) {
            meta.lost = 9;
            hdr.command.answer = 1;
            standard.mcast_grp = (bit<16>)b;
        } else if (what == Do.DIGEST) {
            digest<seen_t>(1, { hdr.command.a, standard.ingress_port, 5 });
        } else if (what == Do.MATCH) {
            if (kinds.apply().miss) { fixed.apply(); }
        } else if (what == Do.ROUTE) {
            routes.apply();
        } else if (what == Do.SLICE) {
            parts.apply();
        } else if (what == Do.PUSH) {
            hdr.labels.push_front(1);
            hdr.labels[0].setValid();
            hdr.labels[0].value = (bit<7>)a;
        } else if (what == Do.POP) {
            hdr.labels.pop_front(2);
        } else if (what == Do.INDEX) {
            hdr.command.answer = (bit<64>)hdr.labels[a].value;
            hdr.labels[b].value = 0x55;
        } else if (what == Do.SIGNED) {
            hdr.numbers.sum = hdr.numbers.a + hdr.numbers.b;
            hdr.numbers.saturated_sum = hdr.numbers.a |+| hdr.numbers.b;
            hdr.numbers.saturated_difference = hdr.numbers.a |-| hdr.numbers.b;
            hdr.numbers.shifted = hdr.numbers.a >> (bit<8>)hdr.numbers.b;
            hdr.numbers.widened = (int<32>)hdr.numbers.a * (int<32>)hdr.numbers.b;
            hdr.numbers.unsigned_sum = (bit<8>)hdr.numbers.a |+| (bit<8>)hdr.numbers.b;
            hdr.numbers.unsigned_difference = (bit<8>)hdr.numbers.a |-| (bit<8>)hdr.numbers.b;
            hdr.numbers.is_less = hdr.numbers.a < hdr.numbers.b ? 8w1 : 8w0;
        } else if (what == Do.RANDOM) {
            random(hdr.command.answer, (bit<64>)a, (bit<64>)b);
        } else if (what == Do.TRUNCATE) {
            hdr.command.answer = 1;
            truncate(a);
        } else if (what == Do.TIME) {
            hdr.command.answer = (bit<64>)standard.ingress_global_timestamp;
        }
    }
}

control After(inout headers_t hdr, inout metadata_t meta, inout standard_metadata_t standard) {
    apply {
        if (hdr.trace.isValid()) {
            hdr.trace.instance_type = (bit<8>)standard.instance_type;
            hdr.trace.instance = standard.egress_rid;
            hdr.trace.length = (bit<16>)standard.packet_length;
            hdr.trace.kept = meta.kept;
            hdr.trace.lost = meta.lost;
            hdr.trace.passes = hdr.trace.passes + 1;
        }
        if (hdr.command.what == Do.CLONE_IN_EGRESS && standard.instance_type != 2) {
            clone_preserving_field_list(CloneType.E2E, hdr.command.a, 1);
        } else if (hdr.command.what == Do.CLONE_FOREVER) {
            clone(CloneType.E2E, hdr.command.a);
        }
    }
}

control Update(inout headers_t hdr, inout metadata_t meta) {
    apply {
        update_checksum_with_payload(
            hdr.summed.isValid(), { hdr.summed.high, hdr.summed.low, hdr.summed.odd },
            hdr.summed.checksum, HashAlgorithm.csum16);
    }
}

control Deparse(packet_out packet, in headers_t hdr) {
    apply { packet.emit(hdr); }
}

V1Switch(Parse(), Verify(), Before(), After(), Update(), Deparse()) main;
