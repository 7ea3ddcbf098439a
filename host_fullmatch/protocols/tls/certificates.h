/* The chain that one side sent, and the fields of its first certificate. Begins zeroed. */
#ifndef WEIR_HOST_TLS_CERTIFICATES_H
#define WEIR_HOST_TLS_CERTIFICATES_H

#include "host_fullmatch/protocols/growing.h"

#define FINGERPRINT_LENGTH 59u

struct certificates {
    struct growing chain; /* Each follows three bytes of length. */
    uint8_t count[4];

    /* Where the certificate after the one last asked for begins. */
    uint32_t next_index;
    uint32_t next_offset;

    bool has_fields;
    struct growing text; /* Subject, issuer and serial, one after another. */
    uint32_t subject_length;
    uint32_t issuer_length;
    struct bytes validity;
    uint8_t fingerprint[FINGERPRINT_LENGTH]; /* Made when first asked for. */
};

/* Reads a Certificate message. Only the first with a certificate in it counts, and returns true. */
bool certificates_read(struct session *session, struct certificates *certificates,
                       struct bytes message, bool keeps_chain);

bool certificates_buffer(struct certificates *certificates, uint32_t which, uint32_t index,
                         struct bytes *out);

void certificates_describe(struct certificates *certificates, json_t *object);

void certificates_free(struct session *session, struct certificates *certificates);

#endif
