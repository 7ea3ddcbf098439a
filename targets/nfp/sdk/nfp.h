/* Our own declarations of the part of the SDK's interface that the plugin uses. The firmware is
 * never built with this folder. "Sheet N" is line N of the fact sheet, agilio-sdk.md. */
#ifndef WEIR_SDK_NFP_H
#define WEIR_SDK_NFP_H

#include <stddef.h>
#include <stdint.h>

/* Sheet 188-190: a region is part of a pointer's type. CTM, IMEM and EMEM share one. */
#ifdef WEIR_CHECK_REGIONS
#define __mem40 __attribute__((address_space(1)))
#define __lmem __attribute__((address_space(2)))
#define __cls __attribute__((address_space(3)))
#else
#define __mem40
#define __lmem
#define __cls
#endif
#define __ctm __mem40
#define __imem __mem40
#define __emem __mem40

#define __export
#define __align(bytes) __attribute__((aligned(bytes)))

/* Sheet 189: `__declspec(cls export scope(island))`. Of its words, only the region matters here. */
#define __declspec(words) WEIR_SDK_REGION_##words)
#define WEIR_SDK_REGION_cls __cls WEIR_SDK_IGNORE(
#define WEIR_SDK_REGION_ctm __ctm WEIR_SDK_IGNORE(
#define WEIR_SDK_IGNORE(words)

/* Transfer registers. The check of the source holds them to sheet 210. */
#ifndef WEIR_CHECK_TRANSFERS
#define __xread
#define __xwrite
#define __xrw
#endif

/* Sheet 196: `ctx_swap` waits for a transfer, and `sig_done` leaves that to the caller. */
typedef int SIGNAL;
typedef enum {
    sig_done,
    ctx_swap
} sync_t;

void __wait_for_all(SIGNAL *signal);

/* Sheet 195: fails to compile unless `size` is a constant other than 0. */
#define WEIR_SDK_CONSTANT(size) (sizeof(struct { int constant : (size) ? 1 : -1; }) * 0 + (size))

#endif
