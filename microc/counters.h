#ifndef WEIR_MICROC_COUNTERS_H
#define WEIR_MICROC_COUNTERS_H

/* How far a packet got through the filter. Each packet counts once, at its last stage. */
#define WEIR_STAGES(X)      \
    X(INSPECTED, inspected) \
    X(LITERAL, literal)     \
    X(HEADER, header)       \
    X(PLACEMENT, placement) \
    X(SUSPECT, suspect)

/* docs/architecture.md says what each means. */
#define WEIR_COUNTERS(X)                      \
    X(FLOWS, flows)                           \
    X(FLOWS_RECLAIMED, flows_reclaimed)       \
    X(FLOW_TABLE_FULL, flow_table_full)       \
    X(BAD_CHECKSUM, bad_checksum)             \
    X(MALFORMED, malformed)                   \
    X(FRAGMENTS, fragments)                   \
    X(EARLY_SEGMENTS, early_segments)         \
    X(CONTRADICTIONS, contradictions)         \
    X(TOO_OLD, too_old)                       \
    X(NOT_STORED, not_stored)                 \
    X(GAPS_SKIPPED, gaps_skipped)             \
    X(STREAMS_GAVE_WAY, streams_gave_way)     \
    X(FOLLOWED, followed)                     \
    X(SCANS, scans)                           \
    X(SCANS_QUIET, scans_quiet)               \
    X(SPILLS, spills)                         \
    X(FETCHES, fetches)                       \
    X(FETCHES_SHORT, fetches_short)           \
    X(VERDICTS_LOST, verdicts_lost)           \
    X(HOST_DOWN, host_down)                   \
    X(HOST_OVERLOADED, host_overloaded)       \
    X(SUSPECTS_ABANDONED, suspects_abandoned) \
    X(PASSED_UNJUDGED, passed_unjudged)       \
    X(NO_RULES, no_rules)                     \
    X(RESCANS, rescans)                       \
    X(CLASSIFIED, classified)

#define WEIR_STAGE_ENUM(upper, lower) WEIR_STAGE_##upper,
#define WEIR_COUNTER_ENUM(upper, lower) WEIR_COUNT_##upper,

enum weir_stage {
    WEIR_STAGES(WEIR_STAGE_ENUM) WEIR_STAGE_COUNT
};

enum weir_counter {
    WEIR_COUNTERS(WEIR_COUNTER_ENUM) WEIR_COUNTER_COUNT
};

#endif
