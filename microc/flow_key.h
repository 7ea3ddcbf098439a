/* The shape of a flow's key and of the secret that its hash takes. */
#ifndef WEIR_MICROC_FLOW_KEY_H
#define WEIR_MICROC_FLOW_KEY_H

/* Two addresses, the lower end first; their ports; the VLAN ids and the protocol. */
#define WEIR_KEY_WORDS 10
#define WEIR_KEY_PORTS 8
#define WEIR_KEY_CONTEXT 9

#define WEIR_SECRET_WORDS (WEIR_KEY_WORDS + 2)

#endif
