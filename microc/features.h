/* Parts that a smaller firmware leaves out, by defining them as 0. The alerts stay the same,
 * since the host is sent whatever the NIC can no longer rule out. */
#ifndef WEIR_MICROC_FEATURES_H
#define WEIR_MICROC_FEATURES_H

/* Without it every packet is a suspect, and the next four mean nothing. */
#ifndef WEIR_WITH_FILTER
#define WEIR_WITH_FILTER 1
#endif

/* Without it a trigger counts wherever it lies, and whatever the bytes around it. */
#ifndef WEIR_WITH_PLACEMENT
#define WEIR_WITH_PLACEMENT 1
#endif

/* Without it all is a suspect for as long as a triggered rule could match. */
#ifndef WEIR_WITH_ARMING
#define WEIR_WITH_ARMING 1
#endif

/* Without it a payload is scanned one byte after another. */
#ifndef WEIR_WITH_LANES
#define WEIR_WITH_LANES 1
#endif

/* Without it plain HTTP bodies and all FTP commands go to the host. */
#ifndef WEIR_WITH_BODIES
#define WEIR_WITH_BODIES 1
#endif

/* The host has no classifiers, so without it a bank that holds some is refused. */
#ifndef WEIR_WITH_CLASSIFIERS
#define WEIR_WITH_CLASSIFIERS 1
#endif

#endif
