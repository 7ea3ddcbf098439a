/* A TLS handshake in an EVE alert. */
#include "host_fullmatch/protocols/json_text.h"
#include "host_fullmatch/protocols/tls/handshake.h"

static json_t *version_name(unsigned version)
{
    static const char *const names[] = {"SSLv3", "TLSv1", "TLS 1.1", "TLS 1.2", "TLS 1.3"};

    if (version >= SSL_3 && version <= TLS_1_3)
        return json_string(names[version - SSL_3]);
    if (version == 0)
        return json_string("UNDETERMINED");
    if (version == SSL_2)
        return json_string("SSLv2");
    if (version == TLS_1_3_EARLY_DRAFT)
        return json_string("TLS 1.3 draft-<16");
    if (version >> 8 == 0x7f || version >> 8 == 0xfb)
        return json_sprintf("TLS 1.3 draft-%u%s", version & 0xff,
                            version >> 8 == 0xfb ? "-fb" : "");
    return json_sprintf("0x%04x", version);
}

static void add_ja3(json_t *tls, const char *name, const struct handshake_side *side)
{
    if (side->ja3.length == 0)
        return;
    json_t *ja3 = json_object();
    json_add_text(ja3, "hash", (struct bytes){side->ja3_hash, MD5_TEXT_LENGTH});
    json_add_text(ja3, "string", growing_bytes(&side->ja3));
    json_object_set_new(tls, name, ja3);
}

void handshake_describe(struct handshake *handshake, json_t *event)
{
    struct handshake_side *client = &handshake->sides[0];
    struct handshake_side *server = &handshake->sides[1];
    uint16_t version = handshake_version(handshake, 1);
    json_t *tls = json_object();

    certificates_describe(&server->certificates, tls);
    if (handshake->may_be_resumed && server->has_valid_hello && version <= TLS_1_2 &&
        !server->certificates.has_fields)
        json_object_set_new(tls, "session_resumed", json_true());
    if (handshake->server_name.length > 0)
        json_add_text(tls, "sni", growing_bytes(&handshake->server_name));
    json_object_set_new(tls, "version", version_name(version));
    add_ja3(tls, "ja3", client);
    add_ja3(tls, "ja3s", server);
    if (client->certificates.has_fields) {
        json_t *object = json_object();
        certificates_describe(&client->certificates, object);
        json_object_set_new(tls, "client", object);
    }
    json_object_set_new(event, "tls", tls);
}
