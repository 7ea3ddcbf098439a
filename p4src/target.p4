// Everything that differs between targets.
#ifndef WEIR_TARGET_P4
#define WEIR_TARGET_P4

#ifdef TARGET_NFP

typedef bit<16> port_t;
#define HOST_HEADER_PORT_MASK 0xffff

// The host matcher has the first HOST_VFS virtual functions, a power of two, with one core each.
// Only frames from these may carry the host header. The slow path is all on the first.
#ifndef HOST_VFS
#define HOST_VFS 1
#endif
#define HOST_PORT 0x300
#define HOST_PORTS HOST_PORT &&& (0x10000 - HOST_VFS)
#define IS_HOST_PORT(port) (((port) & (0x10000 - HOST_VFS)) == HOST_PORT)
#define HOST_PORT_OF(flow) (HOST_PORT | (port_t)((flow) & (HOST_VFS - 1)))

#define DROP(standard) mark_to_drop()

// All headers and metadata share 1 KiB of local memory with the plugin. So the parser holds only
// WEIR_LONGEST_CHAIN_ON_A_CARD bytes of IPv6 extension headers, and honeypots must be asked for.
#define EXTENSION_REST_UNITS 8
#define EXTENSION_REST_BITS 512
#ifndef HONEYPOTS
#define WITHOUT_HONEYPOTS
#endif

// The plugin finds the three headers by name. p4c assumes that this call changes nothing, so no
// field that it writes may be both assigned before it and read after it.
extern void weir_inspect();
#define CALL_DPI(request, host, result) weir_inspect()

// There are no clone sessions: bit 31 says that the rest is a port.
#define COPY_TO(standard, port)                          \
    standard.clone_spec = 0x80000000 | (bit<32>)(port); \
    clone(CloneType.I2E, standard.clone_spec)
#define IS_COPY(standard) (standard.instance_type == 8)

// Seconds, then nanoseconds.
header intrinsic_metadata_t {
    bit<64> ingress_global_timestamp;
}
#define TARGET_METADATA intrinsic_metadata_t intrinsic_metadata;
#define NOW_MICROSECONDS(meta, standard)                                   \
    ((meta.intrinsic_metadata.ingress_global_timestamp >> 32) * 1000000 + \
     ((meta.intrinsic_metadata.ingress_global_timestamp & 0xffffffff) >> 10))

#ifdef MAC_COMMAND
// Some cards expect this word before each frame for the wire. Zero asks for nothing.
header mac_command_t {
    bit<32> command;
}
#define TARGET_HEADERS mac_command_t nfp_mac_eg_cmd;
#define EMIT_TARGET_HEADERS(packet, hdr) packet.emit(hdr.nfp_mac_eg_cmd);
#define BEFORE_EGRESS(hdr, standard)           \
    if ((standard.egress_port & 0x300) == 0) { \
        hdr.nfp_mac_eg_cmd.setValid();         \
        hdr.nfp_mac_eg_cmd.command = 0;        \
    }
#else
#define TARGET_HEADERS
#define EMIT_TARGET_HEADERS(packet, hdr)
#define BEFORE_EGRESS(hdr, standard)
#endif

#else

typedef bit<9> port_t;
#define HOST_HEADER_PORT_MASK 0x1ff

// Only frames from this port may carry the host header.
#define HOST_PORT WEIR_HOST_PORT
#define HOST_PORTS HOST_PORT
#define IS_HOST_PORT(port) ((port) == HOST_PORT)
#define HOST_PORT_OF(flow) HOST_PORT

#define DROP(standard) mark_to_drop(standard)

// What follows the first 8 bytes of WEIR_LONGEST_CHAIN.
#define EXTENSION_REST_UNITS 32
#define EXTENSION_REST_BITS 2048

// Results are arguments because p4c assumes that an extern changes nothing else.
extern void weir_dpi(in dpi_request_t request, inout host_t host, inout dpi_result_t result);
#define CALL_DPI(request, host, result) weir_dpi(request, host, result)

#define COPY_TO(standard, port) clone(CloneType.I2E, WEIR_FIRST_CLONE_SESSION + (bit<32>)(port))
#define IS_COPY(standard) (standard.instance_type == 1)

#define TARGET_METADATA
#define NOW_MICROSECONDS(meta, standard) ((bit<64>)standard.ingress_global_timestamp)

#define TARGET_HEADERS
#define EMIT_TARGET_HEADERS(packet, hdr)
#define BEFORE_EGRESS(hdr, standard)

#endif

#endif
