/* The inside of the inspector, shared by its parts. */
#ifndef WEIR_HOST_INSPECTION_H
#define WEIR_HOST_INSPECTION_H

#include "host_fullmatch/inspector.h"
#include "host_fullmatch/search.h"

/* More matches than this in one suspect are acted on in several rounds. */
#define MOST_WAITING_MATCHES 256

/* The matches of one suspect that took effect, or those of them that stick to the flow. */
struct outcome {
    uint32_t classes;
    const struct db_signature *most_severe;
    bool is_denied; /* That one is. */
};

struct match {
    const struct db_rule *rule;
    struct transaction *transaction; /* NULL for a raw rule. */
    /* The suspect's, when the rule matched. */
    struct endpoint source;
    struct endpoint destination;
    uint32_t facts;
};

/* What lasts from `inspector_begin` to `inspector_finish`. */
struct inspection {
    struct suspect *suspect;
    struct window window;
    struct endpoint sender; /* Of the window's bytes. */
    struct flow *flow;      /* NULL while there is nothing to remember. */
    struct flow_traits traits;
    struct outcome of_frame;
    struct outcome of_flow;
    uint32_t match_count;
};

struct inspector {
    const struct host_config *config;
    bool expects_reloads;
    struct flows *flows;
    struct eve *eve;
    struct counters *counters;
    const struct policy *policy;
    const struct bank *banks[BANKS];

    /* The bank that is selected, and its parts. */
    const struct bank *bank;
    const struct db_image *db;
    struct toolkit kit;

    uint64_t inspections; /* So far. It numbers the present one. */
    struct inspection now;
    struct match matches[MOST_WAITING_MATCHES]; /* In the order of evaluation. */
    struct search search;
};

/* Comes before each use of thresholds or xbits. */
static inline void inspection_await_turn(const struct inspector *inspector)
{
    if (inspector->config->await_turn)
        inspector->config->await_turn(inspector->config->link);
}

void inspection_run_out_of_memory(struct inspector *inspector);

/* NULL for a packet without a flow. */
struct flow *inspection_claim_flow(struct inspector *inspector);

/* Whether the rule is about the suspect's protocol, addresses and ports, and in its rule set. */
bool inspection_concerns(const struct inspector *inspector, const struct db_rule *rule);

/* Tests what may be different at the flow's next packet: facts, fields, and what rules remember. */
bool inspection_allows(const struct inspector *inspector, const struct db_rule *rule);

enum finding {
    FINDING_NEVER, /* A buffer that cannot change has failed. */
    FINDING_NOT_YET,
    FINDING_MATCH,
};

enum finding inspection_test_buffers(struct inspector *inspector, const struct db_rule *rule);

#endif
