#include "host_fullmatch/protocols/tls/distinguished_name.h"

#include <rte_common.h>
#include <string.h>

#include "host_fullmatch/protocols/spelling.h"
#include "host_fullmatch/protocols/tls/der.h"

#define ID(bytes)                                   \
    {                                               \
        (const uint8_t *)(bytes), sizeof(bytes) - 1 \
    }
#define X520(last) ID("\x55\x04" last)
#define PKCS9(last) ID("\x2a\x86\x48\x86\xf7\x0d\x01\x09" last)
#define PILOT(last) ID("\x09\x92\x26\x89\x93\xf2\x2c\x64\x01" last)
#define JURISDICTION(last) ID("\x2b\x06\x01\x04\x01\x82\x37\x3c\x02\x01" last)

/* The longest label, with the signs around it. */
#define LABEL_ROOM 40u

/* The string types of one byte to a character. */
#define TEXT_TAGS (1u << 7 | 1u << 12 | 31u << 18 | 7u << 25)

/* Suricata's text for a name with such a string that is not UTF-8. */
#define NOT_TEXT "<X509Error: Invalid X.509 name>"

static const struct {
    struct bytes id;
    const char *label;
} LABELS[] = {
    {X520("\x03"), "CN"},
    {X520("\x06"), "C"},
    {X520("\x0a"), "O"},
    {X520("\x0b"), "OU"},
    {X520("\x07"), "L"},
    {X520("\x08"), "ST"},
    {X520("\x00"), "objectClass"},
    {X520("\x01"), "aliasedEntryName"},
    {X520("\x02"), "knowledgeInformation"},
    {X520("\x04"), "surname"},
    {X520("\x05"), "serialNumber"},
    {X520("\x09"), "streetAddress"},
    {X520("\x0c"), "title"},
    {X520("\x0d"), "description"},
    {X520("\x0e"), "searchGuide"},
    {X520("\x0f"), "businessCategory"},
    {X520("\x10"), "postalAddress"},
    {X520("\x11"), "postalCode"},
    {X520("\x29"), "name"},
    {X520("\x2a"), "givenName"},
    {X520("\x2b"), "initials"},
    {X520("\x2c"), "generationQualifier"},
    {X520("\x2d"), "uniqueIdentifier"},
    {X520("\x2e"), "dnQualifier"},
    {PKCS9("\x01"), "Email"},
    {PKCS9("\x02"), "unstructuredName"},
    {PKCS9("\x03"), "contentType"},
    {PKCS9("\x04"), "id-messageDigest"},
    {PKCS9("\x05"), "signing-time"},
    {PKCS9("\x07"), "challengePassword"},
    {PKCS9("\x0e"), "extensionRequest"},
    {PKCS9("\x0f"), "smimeCapabilities"},
    {PKCS9("\x14"), "friendlyName"},
    {PILOT("\x01"), "uid"},
    {PILOT("\x19"), "DC"},
    {JURISDICTION("\x01"), "msJurisdictionLocality"},
    {JURISDICTION("\x02"), "msJurisdictionStateOrProvince"},
    {JURISDICTION("\x03"), "msJurisdictionCountry"},
    {ID("\x55\x1d\x11"), "subjectAltName"},
};

static uint8_t *spell(uint8_t *out, const char *text)
{
    while (*text)
        *out++ = *text++;
    return out;
}

static uint8_t *spell_label(uint8_t *out, struct bytes id)
{
    for (size_t i = 0; i < RTE_DIM(LABELS); i++) {
        if (LABELS[i].id.length == id.length && memcmp(LABELS[i].id.data, id.data, id.length) == 0)
            return spell(out, LABELS[i].label);
    }

    out = spell_decimal(spell(out, "OID("), id.data[0] / 40);
    out = spell_decimal(spell(out, "."), id.data[0] % 40);
    uint64_t arc = 0;
    for (uint32_t i = 1; i < id.length; i++) {
        arc = arc << 7 | (id.data[i] & 0x7f);
        if (id.data[i] < 0x80) {
            out = spell_decimal(spell(out, "."), arc);
            arc = 0;
        }
    }
    return spell(out, ")");
}

static uint8_t *spell_utf16(uint8_t *out, struct bytes text)
{
    for (struct reader reader = {.rest = text}; reader.rest.length >= 2;) {
        uint32_t code = read_number(&reader, 2);

        if (code < 0x80) {
            *out++ = code;
            continue;
        }
        if (code < 0x800) {
            *out++ = 0xc0 | code >> 6;
        } else {
            *out++ = 0xe0 | code >> 12;
            *out++ = 0x80 | (code >> 6 & 0x3f);
        }
        *out++ = 0x80 | (code & 0x3f);
    }
    return out;
}

static bool is_utf8(struct bytes text)
{
    uint8_t all_bits = 0;

    for (uint32_t i = 0; i < text.length; i++)
        all_bits |= text.data[i];
    if (all_bits < 0x80)
        return true;

    json_t *string = json_stringn((const char *)text.data, text.length);
    bool is_accepted = string != NULL;
    json_decref(string);
    return is_accepted;
}

static uint8_t *spell_value(uint8_t *out, struct der value, bool *is_text)
{
    if (value.tag == DER_BMP_STRING)
        return spell_utf16(out, value.content);
    if (value.tag >= 32 || !(TEXT_TAGS >> value.tag & 1))
        return spell_hex(out, value.content, HEX_UPPER);
    *is_text &= is_utf8(value.content);
    memcpy(out, value.content.data, value.content.length);
    return out + value.content.length;
}

bool spell_distinguished_name(struct session *session, struct bytes name, struct growing *text)
{
    uint32_t start = text->length;
    bool is_text = true;

    for (struct reader sets = {.rest = name}; sets.rest.length > 0;) {
        struct reader set = der_enter(&sets, DER_SET);

        for (const char *separator = ", "; set.rest.length > 0; separator = " + ") {
            struct reader attribute = der_enter(&set, DER_SEQUENCE);
            struct bytes id = der_expect(&attribute, DER_OBJECT_ID);
            struct der value = der_read(&attribute);

            if (attribute.has_failed || id.length == 0 ||
                !growing_reserve(session, text,
                                 LABEL_ROOM + 4 * id.length + 2 * value.content.length))
                return false;
            uint8_t *out = spell(text->data + text->length, text->length > start ? separator : "");
            out = spell(spell_label(out, id), "=");
            text->length = spell_value(out, value, &is_text) - text->data;
        }
    }
    if (is_text)
        return true;
    text->length = start;
    return growing_append(session, text, (struct bytes)ID(NOT_TEXT));
}
