/* A plugin that breaks whichever limit its packet's `protocol` names. */
#include <nfp/cls.h>
#include <nfp/me.h>
#include <nfp/mem_atomic.h>
#include <nfp/mem_bulk.h>
#include <pkt/pkt.h>

#include "targets/nfp/plugin/variables.h"

void pif_plugin_init_master(void)
{
}

void pif_plugin_init(void)
{
}

int pif_plugin_weir_inspect(EXTRACTED_HEADERS_T *headers, MATCH_DATA_T *data)
{
    struct weir_dpi_result *result = pif_plugin_hdr_get_result(headers);
    uint8_t *front = pkt_ctm_ptr40(pkt.p_isl, pkt.p_pnum, pkt.p_offset);
    uint8_t *back = (uint8_t *)(((uint64_t)pkt.p_muptr << 11) + pkt.p_offset);
    uint32_t words[40] = {0};
    SIGNAL done;

    (void)data;
    switch (pif_plugin_hdr_readonly_get_request(headers)->protocol) {
    case 0:
        /* All of this is allowed, and the test looks at what comes back. */
        result->match_id = front[887] << 8 | back[888];
        __mem_read8(words, front, 1, 4, sig_done, &done);
        result->classes = words[0];
        __wait_for_all(&done);
        result->flow_match_id = words[0];
        break;
    case 1:
        __mem_read8(words, front, 33, 33, ctx_swap, &done);
        break;
    case 2:
        __mem_read32(words, front, 6, 8, ctx_swap, &done);
        break;
    case 3:
        __mem_write32(words, front, 132, 132, ctx_swap, &done);
        break;
    case 4:
        __mem_read8(words, front + 880, 9, 16, ctx_swap, &done);
        break;
    case 5:
        result->match_id = front[888];
        break;
    case 6:
        result->match_id = back[887];
        break;
    case 7:
        __mem_read8(words, front, 4, 4, sig_done, &done);
        break;
    case 8:
        __wait_for_all(&done);
        break;
    case 9:
        mem_read32(words, weir_cls_rows, 4);
        break;
    case 10:
        cls_read(words, weir_cls_rows, 68);
        break;
    case 11:
        mem_test_add(words, &weir_engine, 20);
        break;
    default:
        sleep(1u << 20);
    }
    return PIF_PLUGIN_RETURN_FORWARD;
}
