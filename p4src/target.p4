// Everything that differs between targets.
#ifndef WEIR_TARGET_P4
#define WEIR_TARGET_P4

typedef bit<9> port_t;
#define HOST_HEADER_PORT_MASK 0x1ff

// Only frames from this port may carry the host header.
#define HOST_PORT WEIR_HOST_PORT

#define DROP(standard) mark_to_drop(standard)

// Results are arguments because p4c assumes that an extern changes nothing else.
extern void weir_dpi(in dpi_request_t request, inout host_t host, inout dpi_result_t result);
#define CALL_DPI(request, host, result) weir_dpi(request, host, result)

#endif
