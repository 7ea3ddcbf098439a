/* What the host counts. Each name is a key of "host" in stats.json. */
#ifndef WEIR_HOST_COUNTERS_H
#define WEIR_HOST_COUNTERS_H

#include <stdint.h>

#include "host_fullmatch/allowance.h"

#define HOST_COUNTERS(X)                                                               \
    X(suspects)                                                                        \
    X(failed_verdicts)                                                                 \
    X(malformed_messages)                                                              \
    X(history_hits)         /* Windows whose older bytes needed no fetch. */           \
    X(fetches)              /* Messages, not windows. */                               \
    X(fetched_bytes)        /* Asked for. */                                           \
    X(missing_bytes)        /* Of windows that were inspected without them. */         \
    X(stray_replies)        /* Filled fetches that no suspect awaited. */              \
    X(fetches_repeated)     /* Windows that were asked for again. */                   \
    X(fetches_lost)         /* Windows that never came. */                             \
    X(unknown_generations)  /* Suspects that met other rules than their own. */        \
    X(parked)               /* Suspects that waited for a fetch, or behind one. */     \
    X(parking_overflows)    /* Suspects that there was no room to park. */             \
    X(candidates)           /* Rules found by a literal, an address or a port. */      \
    X(searches)             /* Runs of a rule's payload tests on one buffer. */        \
    X(matches)              /* Alerts, and the matches that were silent. */            \
    X(alerts)               /* Lines of eve.json. */                                   \
    X(log_lines_lost)       /* Of eve.json and fast.log. */                            \
    X(search_limits)        /* Searches that were given up, for any cause. */          \
    X(regex_limits)         /* Of those, at PCRE2's match, stack or heap limit. */     \
    X(regex_errors)         /* Of those, for a regex that does not compile. */         \
    X(threshold_evictions)  /* Counts that were forgotten before their time. */        \
    X(xbit_evictions)       /* Likewise for xbits and hostbits. */                     \
    X(spent_evictions)      /* Occurrences that were forgotten, so may alert again. */ \
    X(parser_limits)        /* Messages that passed a limit of their parser. */        \
    X(bombs)                /* Bodies that decode to over 32 times their size. */      \
    X(bombs_given_up)       /* Of those, the ones that found no reserve. */            \
    X(parsers_starved)      /* Flows whose parser lost its memory. */                  \
    X(parsers_timed_out)    /* Of idle flows. */                                       \
    X(parsers_resumed)      /* In the middle of a flow whose protocol the NIC knew. */ \
    X(offers)               /* Packets that the slow path gave the pipeline. */        \
    X(offers_lost)          /* Of those, the ones whose outcome never came. */         \
    X(offers_too_long)      /* Packets that the link to the NIC cannot carry. */       \
    X(tunnels_opened)       /* Layers, not frames. */                                  \
    X(nothing_inside)       /* Wrappers and seeming tunnels that held no IP. */        \
    X(nested_too_deep)      /* Packets with more layers than are opened. */            \
    X(malformed_layers)     /* Broken fragments and IPv6 extension headers. */         \
    X(datagrams_rebuilt)    /* From fragments. */                                      \
    X(datagrams_ambiguous)  /* Those whose fragments contradict each other. */         \
    X(datagrams_incomplete) /* At their timeout, or the end of the input. */           \
    X(datagrams_evicted)    /* To make room for others. */                             \
    X(out_of_memory)                                                                   \
    X(scanner_rebuilds) /* Always 0, and kept for those who read it. */

struct counters {
#define DECLARE(name) uint64_t name;
    HOST_COUNTERS(DECLARE)
#undef DECLARE
    struct allowances memory;
};

#endif
