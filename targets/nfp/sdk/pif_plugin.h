/* Sheet 135-174. */
#ifndef WEIR_SDK_PIF_PLUGIN_H
#define WEIR_SDK_PIF_PLUGIN_H

#include <nfp.h>

#define EXTRACTED_HEADERS_T __lmem uint32_t
#define MATCH_DATA_T __xread uint32_t
#define PIF_PLUGIN_RETURN_FORWARD 0

/* The accessors, which sources.py generates from the P4 program as the SDK would. */
#include "pif_plugin_headers.h"

/* Private to each thread. */
extern __lmem struct pktio_meta {
    unsigned p_len : 14;
    unsigned p_offset : 13;
    unsigned p_ctm_size : 2;
    unsigned p_is_split : 1;
    unsigned p_isl : 6;
    unsigned p_pnum : 10;
    unsigned p_rx_ipv4_csum_present : 1;
    unsigned p_rx_ipv4_csum_ok : 1;
    unsigned p_rx_l4_csum_present : 1;
    unsigned p_rx_l4_csum_ok : 1;
    unsigned p_muptr : 29;
} pkt;

int pif_plugin_weir_inspect(EXTRACTED_HEADERS_T *headers, MATCH_DATA_T *data);
void pif_plugin_init_master(void);
void pif_plugin_init(void);

#endif
