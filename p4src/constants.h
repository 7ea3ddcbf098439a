/* Values that the P4 program, the extern and the host matcher all read. */
#ifndef WEIR_CONSTANTS_H
#define WEIR_CONSTANTS_H

/* The port between the NIC and the host matcher. */
#define WEIR_HOST_PORT 255

/* host_t.kind. WIRE never leaves the NIC: it marks a frame that came without a host header. */
#define WEIR_KIND_WIRE 0
#define WEIR_KIND_SUSPECT 1
#define WEIR_KIND_FETCH 2
#define WEIR_KIND_VERDICT 3
/* The slow path's: see docs/slow-path.md. */
#define WEIR_KIND_JUDGED 4
#define WEIR_KIND_OFFER 5
#define WEIR_KIND_RELEASE 6
#define WEIR_KIND_TALLY 7

/* host_t.layer: what the parser found that only the host can open. A wrapper hides the IP or the
 * transport header from it, so the frame was not inspected. */
#define WEIR_LAYER_NONE 0
#define WEIR_LAYER_WRAPPER 1
#define WEIR_LAYER_FRAGMENT 2
#define WEIR_LAYER_TUNNEL 3

/* host_t.steer: what a verdict asks for the rest of its flow. Without any bit, it is only scanned.
 */
#define WEIR_STEER_SCAN 0x0
#define WEIR_STEER_BYPASS 0x1
#define WEIR_STEER_FOLLOW_CLIENT 0x2
#define WEIR_STEER_FOLLOW_SERVER 0x4
/* Payloads are no longer inspected, but headers still are. */
#define WEIR_STEER_ENCRYPTED 0x8
/* A followed side is wanted only from the position in the header. */
#define WEIR_STEER_SKIP_CLIENT 0x10
#define WEIR_STEER_SKIP_SERVER 0x20

/* host_t.scan. A verdict lets the NIC scan a followed side in the parser's place, from SCAN_FROM up
 * to where that side is wanted from. */
#define WEIR_SCAN_NONE 0
#define WEIR_SCAN_CLIENT 1
#define WEIR_SCAN_SERVER 2
/* A suspect says that the parser has yet to fetch some bytes, or that the scan which began at
 * HELD_FROM found nothing. */
#define WEIR_SCAN_HELD 3
#define WEIR_SCAN_QUIET 4
/* As HELD, for bytes that begin the other side's stream. */
#define WEIR_SCAN_PEER_HELD 5
/* A card has no room for a longer header, so these borrow words that their message leaves idle. */
#define WEIR_SCAN_FROM(verdict) ((verdict)->cause)
#define WEIR_HELD_FROM(suspect) ((suspect)->client_wanted_from)
#define WEIR_HELD_TO(suspect) ((suspect)->server_wanted_from)

/* host_t.failed: why the host could not finish. A sender can make a search reach its limit at will,
 * so that never fails open. */
#define WEIR_FAILED_RESOURCES 0x1
#define WEIR_FAILED_SEARCH_LIMIT 0x2

/* The default classes, one for each rule action. */
#define WEIR_CLASS_ALERT 0x1
#define WEIR_CLASS_DROP 0x2
#define WEIR_CLASS_PASS 0x4
/* The bits from this one up are the policy's to give out. */
#define WEIR_FIRST_POLICY_CLASS 3

#define WEIR_RULE_SETS 16

/* dpi_request_t.host_state */
#define WEIR_HOST_UP 0
#define WEIR_HOST_DOWN 1
#define WEIR_HOST_OVERLOADED 2

/* dpi_request_t.fails_open. Each state of the host is its own bit. */
#define WEIR_OPEN_HOST_DOWN 0x1
#define WEIR_OPEN_HOST_OVERLOADED 0x2
#define WEIR_OPEN_FLOW_TABLE_FULL 0x4

/* dpi_result_t.direction. A packet without a flow goes to the server. */
#define WEIR_TO_SERVER 0
#define WEIR_TO_CLIENT 1

/* host_t.mark: the low six bits are a DSCP. */
#define WEIR_MARKED 0x40

/* dpi_request_t.scope */
#define WEIR_SCOPE_PACKETS 1
#define WEIR_SCOPE_STREAMS 2

/* dpi_request_t.shape: how far the parser got. */
#define WEIR_SHAPE_WHOLE 0
#define WEIR_SHAPE_FRAGMENT 1
#define WEIR_SHAPE_MALFORMED 2

/* dpi_result_t.next. FAULT: the packet could not be vouched for, so inline it is dropped. */
#define WEIR_NEXT_POLICY 0
#define WEIR_NEXT_HOST 1
#define WEIR_NEXT_FAULT 2

/* Indexes of the `outcomes` counter. Of several for one frame, the highest counts. */
#define WEIR_OUTCOME_PERMITTED 0
#define WEIR_OUTCOME_BLOCK_LISTED 1
#define WEIR_OUTCOME_DENIED 2
#define WEIR_OUTCOME_FAULT 3
#define WEIR_OUTCOME_COUNT 4

/* Indexes of the `treatments` counter. */
#define WEIR_TREATMENT_REPORTED 0
#define WEIR_TREATMENT_WITHIN_LIMIT 1
#define WEIR_TREATMENT_OVER_LIMIT 2
#define WEIR_TREATMENT_REDIRECTED 3
#define WEIR_TREATMENT_REPLIED 4
#define WEIR_TREATMENT_MARKED 5
#define WEIR_TREATMENT_MIRRORED 6
#define WEIR_TREATMENT_COUNT 7

/* The cells of the meter `limits`, and how many of them one `limit_flows` uses. */
#define WEIR_METERS 65536
#define WEIR_FLOW_METERS 4096

/* A honeypot's number is below this, and not 0. */
#define WEIR_HONEYPOTS 256

/* Copies for port N use the clone session N after this. */
#define WEIR_FIRST_CLONE_SESSION 256

#define WEIR_PROTOCOL_ICMP 1
#define WEIR_PROTOCOL_TCP 6
#define WEIR_PROTOCOL_UDP 17
#define WEIR_PROTOCOL_ICMPV6 58

/* The most bytes of IPv6 extension headers that the parser can hold. */
#define WEIR_LONGEST_CHAIN 264
#define WEIR_LONGEST_CHAIN_ON_A_CARD 72

#define WEIR_PORT_TEREDO 3544
#define WEIR_PORT_VXLAN 4789
#define WEIR_PORT_GENEVE 6081

#endif
