// The P4 program's `weir_dpi`, as a primitive of bmv2.
#include <bm/bm_sim/actions.h>
#include <bm/bm_sim/packet.h>

extern "C" {
#include "targets/bmv2/inspector.h"
}
#include "targets/bmv2/header_fields.h"

namespace
{

#define READ(name) to.name = static_cast<decltype(to.name)>(from.get_field(at++).get<uint64_t>());
#define WRITE(name) to.get_field(at++).set(from.name);

#define CONVERSIONS(type, FIELDS)                                   \
    [[maybe_unused]] void convert(const bm::Header &from, type &to) \
    {                                                               \
        int at = 0;                                                 \
        FIELDS(READ)                                                \
    }                                                               \
    [[maybe_unused]] void convert(const type &from, bm::Header &to) \
    {                                                               \
        int at = 0;                                                 \
        FIELDS(WRITE)                                               \
    }

CONVERSIONS(weir_dpi_request, WEIR_DPI_REQUEST_FIELDS)
CONVERSIONS(weir_host, WEIR_HOST_FIELDS)
CONVERSIONS(weir_dpi_result, WEIR_DPI_RESULT_FIELDS)

class Inspect : public bm::ActionPrimitive<bm::Header &, bm::Header &, bm::Header &>
{
    void operator()(bm::Header &request_header, bm::Header &host_header,
                    bm::Header &result_header) override
    {
        weir_dpi_request request{};
        weir_host message{};
        weir_dpi_result result{};

        convert(request_header, request);
        convert(host_header, message);
        convert(result_header, result);

        // The parser only moves the buffer's start, so the whole frame still lies before its end.
        const bm::Packet &packet = get_packet();
        const uint32_t length = packet.get_ingress_length();
        auto *frame = reinterpret_cast<uint8_t *>(packet.get_packet_buffer().end()) - length;
        inspector_run(frame, length, &request, &message, &result);

        convert(message, host_header);
        convert(result, result_header);
    }
};

} // namespace

REGISTER_PRIMITIVE_W_NAME("weir_dpi", Inspect);
