/* The optional members of an EVE record, which show the bytes that raised the alert. */
#ifndef WEIR_OUTPUT_EVIDENCE_H
#define WEIR_OUTPUT_EVIDENCE_H

#include "host_fullmatch/output/text.h"

/* "payload", "payload_printable" and "stream". */
void evidence_add_payload(struct text *text, const uint8_t *bytes, uint32_t length, bool is_stream);

/* "packet" and "packet_info". */
void evidence_add_packet(struct text *text, const uint8_t *frame, uint32_t length);

#endif
