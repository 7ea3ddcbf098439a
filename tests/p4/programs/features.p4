// Uses the parts of the translator's subset that weir.p4 does not.
#include <core.p4>
#include <v1model.p4>

header command_t {
    bit<8> code;
}

// The fields of unusual widths lie across bytes and words.
header operands_t {
    bit<3> small;
    bit<128> wide_a;
    bit<128> wide_b;
    bit<61> long_a;
    bit<64> long_b;
    bit<13> short_a;
    bit<11> short_b;
    bit<8> amount;
}

header answers_t {
    bit<128> wide_sum;
    bit<128> wide_difference;
    bit<128> wide_left;
    bit<128> wide_right;
    bit<128> joined;
    bit<64> long_product;
    bit<64> long_right;
    bit<61> long_complement;
    bit<13> short_difference;
    bit<11> short_negation;
    bit<11> short_left;
    bit<5> slice;
    bit<1> wide_less;
    bit<1> wrapped_less;
    bit<1> either;
}

header tag_t {
    bit<4> high;
    bit<9> middle;
    bit<3> low;
}

header options_t {
    bit<8> kind;
    varbit<32> data;
}

header report_t {
    bit<8> parser_error;
    bit<8> note;
    bit<128> wide_note;
}

struct headers_t {
    command_t command;
    operands_t operands;
    answers_t answers;
    tag_t first;
    tag_t second;
    options_t options;
    report_t report;
}

struct metadata_t {}

error { NotZero }

#define CALCULATE 1
#define EDIT_FIRST 2
#define EDIT_SECOND 3
#define REMOVE_FIRST 4
#define COPY_FIRST 5
#define LOOK_UP 6
#define EXIT 7
#define DROP_IN_EGRESS 8
#define PARSE_OPTIONS 0x10
#define PARSE_SKIPPING 0x11
#define PARSE_VERIFYING 0x12

parser FeatureParser(packet_in packet, out headers_t hdr, inout metadata_t meta,
                     inout standard_metadata_t standard) {
    state start {
        packet.extract(hdr.command);
        transition select(hdr.command.code) {
            CALCULATE: operands;
            0 &&& 0xf0: tags;
            PARSE_OPTIONS: options;
            PARSE_SKIPPING: skipping;
            PARSE_VERIFYING: verifying;
        }
    }

    state operands {
        packet.extract(hdr.operands);
        transition accept;
    }

    state tags {
        packet.extract(hdr.first);
        packet.extract(hdr.second);
        transition accept;
    }

    state options {
        packet.extract(hdr.options, (bit<32>)packet.lookahead<bit<8>>());
        transition accept;
    }

    state skipping {
        packet.advance((bit<32>)packet.lookahead<bit<8>>());
        transition accept;
    }

    state verifying {
        verify(packet.lookahead<bit<16>>() == 0, error.NotZero);
        transition accept;
    }
}

control FeatureIngress(inout headers_t hdr, inout metadata_t meta,
                       inout standard_metadata_t standard) {
    @id(0x12000001) @name(".bytes_by_port")
    counter(2, CounterType.bytes) bytes_by_port;

    action calculate(in operands_t x) {
        hdr.answers.setValid();
        hdr.answers.wide_sum = x.wide_a + x.wide_b;
        hdr.answers.wide_difference = x.wide_a - x.wide_b;
        hdr.answers.wide_left = x.wide_a << x.amount;
        hdr.answers.wide_right = x.wide_a >> x.amount;
        hdr.answers.joined = x.long_b ++ x.small ++ x.long_a;
        hdr.answers.long_product = (bit<64>)x.long_a * x.long_b;
        hdr.answers.long_right = (x.long_b + x.long_b) >> x.amount;
        hdr.answers.long_complement = ~x.long_a ^ 5;
        hdr.answers.short_difference = x.short_a - (bit<13>)x.short_b;
        hdr.answers.short_negation = -x.short_b;
        hdr.answers.short_left = x.short_b << x.amount;
        hdr.answers.slice = x.wide_b[66:62];
        hdr.answers.wide_less = (bit<1>)(x.wide_a < x.wide_b);
        hdr.answers.wrapped_less = (bit<1>)(x.short_a + 4096 < x.short_a);
        hdr.answers.either = (bit<1>)(x.small >= 6 || !(x.amount > 63));
    }

    @name(".note")
    action note(bit<128> wide, bit<8> narrow) {
        hdr.report.wide_note = wide;
        hdr.report.note = narrow;
    }

    @name(".fixed")
    table fixed {
        key = { hdr.first.middle : ternary @name("middle"); }
        actions = { note; }
        const entries = {
            0x101 &&& 0x1ff : note(1, 1);
            0x100 &&& 0x100 : note(0x0123456789abcdef0011223344556677, 2);
        }
    }

    @name(".open")
    table open {
        key = {
            hdr.second.middle : lpm @name("middle");
            hdr.second.low : exact @name("low");
            hdr.second.isValid() : exact @name("valid");
        }
        actions = { note; NoAction; }
        default_action = NoAction();
        size = 4;
    }

    apply {
        standard.egress_spec = 1;
        bytes_by_port.count((bit<32>)standard.ingress_port);
        if (standard.parser_error != error.NoError) {
            hdr.report.setValid();
            if (standard.parser_error == error.PacketTooShort) {
                hdr.report.parser_error = 1;
            } else if (standard.parser_error == error.HeaderTooShort) {
                hdr.report.parser_error = 2;
            } else if (standard.parser_error == error.ParserInvalidArgument) {
                hdr.report.parser_error = 3;
            } else if (standard.parser_error == error.NotZero) {
                hdr.report.parser_error = 4;
            }
            exit;
        }

        switch (hdr.command.code) {
            CALCULATE: {
                calculate(hdr.operands);
                hdr.operands.setInvalid();
            }
            EDIT_FIRST: { hdr.first.middle = hdr.first.middle + 1; }
            EDIT_SECOND: { hdr.second.low = 0; }
            REMOVE_FIRST: { hdr.first.setInvalid(); }
            COPY_FIRST: { hdr.second = hdr.first; }
            LOOK_UP: {
                hdr.report.setValid();
                if (fixed.apply().miss) {
                    switch (open.apply().action_run) {
                        NoAction: { hdr.report.note = 0xff; }
                    }
                }
            }
            EXIT: {
                standard.egress_spec = 2;
                exit;
            }
        }
        standard.egress_spec = 3;
    }
}

control FeatureEgress(inout headers_t hdr, inout metadata_t meta,
                      inout standard_metadata_t standard) {
    apply {
        if (hdr.command.code == DROP_IN_EGRESS && standard.egress_port == 3) {
            mark_to_drop(standard);
        } else {
            standard.egress_spec = 4;
        }
    }
}

control NoChecksums(inout headers_t hdr, inout metadata_t meta) {
    apply {}
}

control FeatureDeparser(packet_out packet, in headers_t hdr) {
    apply {
        packet.emit(hdr.report);
        packet.emit(hdr.command);
        packet.emit(hdr.operands);
        packet.emit(hdr.answers);
        packet.emit(hdr.first);
        packet.emit(hdr.second);
        packet.emit(hdr.options);
    }
}

V1Switch(FeatureParser(), NoChecksums(), FeatureIngress(), FeatureEgress(), NoChecksums(),
         FeatureDeparser()) main;
