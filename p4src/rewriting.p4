// Edits that keep checksums right by adjusting them (RFC 1624), so no payload is read.
#ifndef WEIR_REWRITING_P4
#define WEIR_REWRITING_P4

#define WORD(value, low) (bit<32>)(value)[(low) + 15:(low)]
#define SUM_OF_ADDRESS(value)                                                   \
    (WORD(value, 0) + WORD(value, 16) + WORD(value, 32) + WORD(value, 48) +     \
     WORD(value, 64) + WORD(value, 80) + WORD(value, 96) + WORD(value, 112))

// `change` is the sum of the new words and of the complements of the old.
control Adjust(inout bit<16> checksum, in bit<32> change) {
    apply {
        bit<32> sum = (bit<32>)(checksum ^ 0xffff) + change;
        sum = (sum & 0xffff) + (sum >> 16);
        sum = (sum & 0xffff) + (sum >> 16);
        checksum = sum[15:0] ^ 0xffff;
    }
}

control SetDscp(inout headers_t hdr, in bit<6> dscp) {
    Adjust() adjust;

    apply {
        if (hdr.ipv4.isValid()) {
            adjust.apply(hdr.ipv4.checksum,
                         0xffff + ((bit<32>)dscp << 2) - ((bit<32>)hdr.ipv4.dscp << 2));
            hdr.ipv4.dscp = dscp;
        } else if (hdr.ipv6.isValid()) {
            hdr.ipv6.dscp = dscp;
        }
    }
}

#define TCP_ACK 0x10
#define TCP_URG 0x20

// A receiver may take an urgent byte out of the stream, and so read what was never inspected.
#define HIDES_A_BYTE(hdr)                                                      \
    ((hdr.request.tcp_flags & (TCP_URG | TCP_ACK)) == (TCP_URG | TCP_ACK) &&   \
     hdr.request.enforce != 0 && hdr.request.scope != SCOPE_NOTHING)

control ClearUrgent(inout headers_t hdr) {
    Adjust() adjust;

    apply {
        adjust.apply(hdr.tcp.checksum, 0xffff - TCP_URG + (bit<32>)(hdr.tcp.urgent ^ 0xffff));
        hdr.tcp.flags = hdr.tcp.flags ^ TCP_URG;
        hdr.tcp.urgent = 0;
    }
}

// Gives a TCP or UDP packet a new source, or a new destination.
control SetEndpoint(inout headers_t hdr, in metadata_t meta, in bit<1> is_source,
                    in bit<128> address, in bit<16> port) {
    Adjust() adjust;

    apply {
        bit<128> old_address = meta.destination;
        bit<16> old_port = hdr.request.destination_port;
        if (is_source == 1) {
            old_address = meta.source;
            old_port = hdr.request.source_port;
        }
        bit<32> change = SUM_OF_ADDRESS(address) + 8 * 0xffff - SUM_OF_ADDRESS(old_address);

        if (hdr.ipv4.isValid()) {
            adjust.apply(hdr.ipv4.checksum, change);
            if (is_source == 1) {
                hdr.ipv4.source = address[31:0];
            } else {
                hdr.ipv4.destination = address[31:0];
            }
        } else if (is_source == 1) {
            hdr.ipv6.source = address;
        } else {
            hdr.ipv6.destination = address;
        }

        change = change + (bit<32>)port + (bit<32>)(old_port ^ 0xffff);
        if (hdr.tcp.isValid()) {
            adjust.apply(hdr.tcp.checksum, change);
            if (is_source == 1) {
                hdr.tcp.source_port = port;
            } else {
                hdr.tcp.destination_port = port;
            }
        } else {
            // In UDP, 0 means that there is no checksum.
            if (hdr.udp.checksum != 0) {
                adjust.apply(hdr.udp.checksum, change);
                if (hdr.udp.checksum == 0) {
                    hdr.udp.checksum = 0xffff;
                }
            }
            if (is_source == 1) {
                hdr.udp.source_port = port;
            } else {
                hdr.udp.destination_port = port;
            }
        }
    }
}

#endif
