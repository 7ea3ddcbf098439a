#include "host_fullmatch/protocols/tls/certificates.h"

#include <sha1.h>

#include "host_fullmatch/protocols/json_text.h"
#include "host_fullmatch/protocols/spelling.h"
#include "host_fullmatch/protocols/tls/der.h"
#include "host_fullmatch/protocols/tls/distinguished_name.h"

#define LENGTH_SIZE 3u

static bool certificate_at(struct certificates *certificates, uint32_t index, struct bytes *out)
{
    if (certificates->chain.length == 0)
        return false;
    if (index < certificates->next_index)
        certificates->next_index = certificates->next_offset = 0;

    struct reader reader = {
        .rest = bytes_after(growing_bytes(&certificates->chain), certificates->next_offset)};
    do {
        *out = read_counted(&reader, LENGTH_SIZE);
        if (reader.has_failed)
            return false;
        certificates->next_offset += LENGTH_SIZE + out->length;
    } while (certificates->next_index++ < index);
    return true;
}

static bool read_fields(struct session *session, struct certificates *certificates,
                        struct bytes first)
{
    struct reader outside = {.rest = first};
    struct reader certificate = der_enter(&outside, DER_SEQUENCE);
    struct reader fields = der_enter(&certificate, DER_SEQUENCE);
    struct der serial = der_read(&fields);

    if (serial.tag == DER_FIRST_OPTION) /* That was the version. */
        serial = der_read(&fields);
    der_expect(&fields, DER_SEQUENCE); /* The signature's algorithm. */
    struct bytes issuer = der_expect(&fields, DER_SEQUENCE);
    certificates->validity = der_expect(&fields, DER_SEQUENCE);
    struct bytes subject = der_expect(&fields, DER_SEQUENCE);
    struct growing *text = &certificates->text;

    if (fields.has_failed || serial.tag != DER_INTEGER ||
        !spell_distinguished_name(session, subject, text))
        return false;
    certificates->subject_length = text->length;
    if (!spell_distinguished_name(session, issuer, text) ||
        !growing_reserve(session, text, 3 * serial.content.length))
        return false;
    certificates->issuer_length = text->length - certificates->subject_length;
    text->length =
        spell_hex(text->data + text->length, serial.content, HEX_UPPER | HEX_COLONS) - text->data;
    return true;
}

bool certificates_read(struct session *session, struct certificates *certificates,
                       struct bytes message, bool keeps_chain)
{
    struct reader outside = {.rest = message};
    uint32_t length = read_number(&outside, LENGTH_SIZE);
    struct bytes chain = take_up_to(&outside.rest, length);
    struct reader reader = {.rest = chain};
    struct bytes first = read_counted(&reader, LENGTH_SIZE);
    uint32_t count = 0;

    if (certificates->chain.length > 0 || reader.has_failed)
        return false;
    for (; !reader.has_failed; count++)
        read_counted(&reader, LENGTH_SIZE);
    for (unsigned i = 0; i < sizeof certificates->count; i++)
        certificates->count[i] = count >> (24 - 8 * i);

    if (!keeps_chain)
        chain.length = LENGTH_SIZE + first.length;
    if (growing_append(session, &certificates->chain, chain) &&
        certificate_at(certificates, 0, &first))
        certificates->has_fields = read_fields(session, certificates, first);
    return true;
}

static struct bytes fingerprint(struct certificates *certificates)
{
    struct bytes first;

    if (!certificates->fingerprint[0] && certificate_at(certificates, 0, &first)) {
        uint8_t digest[SHA1_DIGEST_LENGTH];
        SHA1_CTX context;

        SHA1Init(&context);
        SHA1Update(&context, first.data, first.length);
        SHA1Final(digest, &context);
        spell_hex(certificates->fingerprint, (struct bytes){digest, sizeof digest}, HEX_COLONS);
    }
    return (struct bytes){certificates->fingerprint, FINGERPRINT_LENGTH};
}

static struct bytes field(struct certificates *certificates, uint32_t which)
{
    struct bytes rest = growing_bytes(&certificates->text);
    struct bytes subject = take_up_to(&rest, certificates->subject_length);
    struct bytes issuer = take_up_to(&rest, certificates->issuer_length);

    switch (which) {
    case WEIR_BUFFER_TLS_CERT_SUBJECT:
        return subject;
    case WEIR_BUFFER_TLS_CERT_ISSUER:
        return issuer;
    case WEIR_BUFFER_TLS_CERT_SERIAL:
        return rest;
    default:
        return fingerprint(certificates);
    }
}

bool certificates_buffer(struct certificates *certificates, uint32_t which, uint32_t index,
                         struct bytes *out)
{
    switch (which) {
    case WEIR_BUFFER_TLS_CERTS:
        return certificate_at(certificates, index, out);
    case WEIR_BUFFER_TLS_CERT_CHAIN_LENGTH:
        *out = (struct bytes){certificates->count, sizeof certificates->count};
        return certificates->chain.length > 0;
    case WEIR_BUFFER_TLS_CERT_SUBJECT:
    case WEIR_BUFFER_TLS_CERT_ISSUER:
    case WEIR_BUFFER_TLS_CERT_SERIAL:
    case WEIR_BUFFER_TLS_CERT_FINGERPRINT:
        if (certificates->has_fields)
            *out = field(certificates, which);
        return certificates->has_fields;
    default:
        return false;
    }
}

static void add_time(json_t *object, const char *name, struct der time)
{
    struct reader reader = {.rest = time.content};
    const char *century = (const char *)read_bytes(&reader, time.tag == DER_UTC_TIME ? 0 : 2).data;
    const char *digits = (const char *)read_bytes(&reader, sizeof "YYMMDDhhmmss" - 1).data;

    if (reader.has_failed)
        return;
    if (time.tag == DER_UTC_TIME)
        century = digits[0] < '5' ? "20" : "19";
    json_object_set_new(object, name,
                        json_sprintf("%.2s%.2s-%.2s-%.2sT%.2s:%.2s:%.2s", century, digits,
                                     digits + 2, digits + 4, digits + 6, digits + 8, digits + 10));
}

void certificates_describe(struct certificates *certificates, json_t *object)
{
    struct reader validity = {.rest = certificates->validity};

    if (!certificates->has_fields)
        return;
    json_add_text(object, "subject", field(certificates, WEIR_BUFFER_TLS_CERT_SUBJECT));
    json_add_text(object, "issuerdn", field(certificates, WEIR_BUFFER_TLS_CERT_ISSUER));
    json_add_text(object, "serial", field(certificates, WEIR_BUFFER_TLS_CERT_SERIAL));
    json_add_text(object, "fingerprint", fingerprint(certificates));
    add_time(object, "notbefore", der_read(&validity));
    add_time(object, "notafter", der_read(&validity));
}

void certificates_free(struct session *session, struct certificates *certificates)
{
    growing_free(session, &certificates->chain);
    growing_free(session, &certificates->text);
}
