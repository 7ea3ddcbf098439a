#include "targets/nfp/double/causality.h"

#include "p4src/constants.h"

#define FIN 0x01
#define SYN 0x02
#define RST 0x04

static bool sends_to(const struct weir_dpi_request *one, uint32_t address, uint32_t port)
{
    return one->destination_3 == address && one->destination_port == port;
}

static bool sends_from(const struct weir_dpi_request *one, uint32_t address, uint32_t port)
{
    return one->source_3 == address && one->source_port == port;
}

static bool acknowledges(const struct weir_dpi_request *one, const struct weir_dpi_request *other)
{
    return (int32_t)(one->tcp_acknowledgement - other->tcp_sequence) > 0;
}

bool may_overtake(const struct weir_dpi_request *later, const struct weir_dpi_request *earlier)
{
    bool is_same_way = sends_from(later, earlier->source_3, earlier->source_port) &&
                       sends_to(later, earlier->destination_3, earlier->destination_port);
    bool is_answer = sends_to(later, earlier->source_3, earlier->source_port) &&
                     sends_from(later, earlier->destination_3, earlier->destination_port);

    if (!is_same_way && !is_answer)
        return true;
    if (later->protocol != WEIR_PROTOCOL_TCP || earlier->protocol != WEIR_PROTOCOL_TCP)
        return is_same_way;
    /* A sender's FIN follows its data at once. */
    if ((later->tcp_flags | earlier->tcp_flags) & (is_same_way ? SYN | RST : SYN | RST | FIN))
        return false;
    return is_same_way || (earlier->ip_end > earlier->payload_offset &&
                           !acknowledges(later, earlier) && !acknowledges(earlier, later));
}
