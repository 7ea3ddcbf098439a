/* Sheet 170. */
#ifndef WEIR_SDK_PKT_H
#define WEIR_SDK_PKT_H

#include <nfp.h>

__mem40 void *pkt_ctm_ptr40(unsigned island, unsigned number, unsigned offset);

#endif
