// A bump in the wire: Weir's inspection, then forwarding by the port that a frame came in on.
#include "weir_controls.p4"
#include "forward.p4"

control WeirIngress(inout headers_t hdr, inout metadata_t meta,
                    inout standard_metadata_t standard) {
    WeirInspect() inspect;
    Forward() forward;

    apply {
        inspect.apply(hdr, meta, standard);
        if (meta.is_to_forward == 1) {
            forward.apply(meta, standard);
        }
    }
}

V1Switch(WeirParser(), NoChecksums(), WeirIngress(), WeirEgress(), NoChecksums(), WeirDeparser())
    main;
