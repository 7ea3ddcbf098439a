#include "host_fullmatch/protocols/detection.h"

#include <rte_common.h>

#include "host_fullmatch/protocols/dns/dns.h"
#include "host_fullmatch/protocols/ftp/ftp.h"
#include "host_fullmatch/protocols/http/http.h"
#include "host_fullmatch/protocols/mail/smtp.h"
#include "host_fullmatch/protocols/smb/smb.h"
#include "host_fullmatch/protocols/ssh/ssh.h"
#include "host_fullmatch/protocols/tls/tls.h"

/* Those with the surest signs come first. The first entry is only for a server on DNS's port, since
 * a query's id and length can spell another protocol's signs. */
static const struct parser *const PARSERS[] = {
    &dns_parser,  &tls_parser,  &ssh_parser, &smb_parser, &dcerpc_parser,
    &http_parser, &smtp_parser, &ftp_parser, &dns_parser, NULL,
};

enum detection detect_protocol(struct opening opening, const struct parser **found)
{
    enum detection best = DETECTED_NOT;

    opening.bytes.length = RTE_MIN(opening.bytes.length, OPENING_LIMIT);
    for (size_t i = opening.server_port == DNS_PORT ? 0 : 1; PARSERS[i]; i++) {
        enum detection answer = PARSERS[i]->detect(&opening);
        if (answer == DETECTED || answer == DETECTED_REVERSED) {
            *found = PARSERS[i];
            return answer;
        }
        if (answer == DETECTED_MAYBE &&
            (opening.is_datagram || opening.bytes.length < OPENING_LIMIT))
            best = DETECTED_MAYBE;
        if (i == 0 && best == DETECTED_MAYBE && !opening.is_datagram)
            break;
    }
    return best;
}

const struct parser *parser_of(uint32_t service)
{
    const struct parser *const *parser = PARSERS;

    while (*parser && (*parser)->service != service)
        parser++;
    return *parser;
}

const char *service_name(uint32_t service)
{
    static const char *const names[] = {
        [WEIR_SERVICE_FAILED] = "failed", [WEIR_SERVICE_HTTP] = "http",
        [WEIR_SERVICE_TLS] = "tls",       [WEIR_SERVICE_DNS] = "dns",
        [WEIR_SERVICE_SSH] = "ssh",       [WEIR_SERVICE_SMTP] = "smtp",
        [WEIR_SERVICE_FTP] = "ftp",       [WEIR_SERVICE_SMB] = "smb",
        [WEIR_SERVICE_DCERPC] = "dcerpc",
    };
    return service < RTE_DIM(names) ? names[service] : NULL;
}
