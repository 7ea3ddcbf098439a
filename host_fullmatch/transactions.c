#include "host_fullmatch/transactions.h"

#include <rte_common.h>
#include <string.h>

#include "host_fullmatch/actions.h"
#include "host_fullmatch/pursuit.h"
#include "host_fullmatch/views.h"
#include "p4src/constants.h"

/* Beyond so many, it is cheaper to scan a head again than to keep the rules that wait. */
#define FIRST_LEADS 8

/* Each inspection of a body reads it from its start. A tap can wait for many new bytes. Inline
 * every packet is judged, unless the packets are so small that this would take quadratic time. */
#define TAP_BATCH (32u << 10)
#define STRAINED_BATCH (1u << 10)
#define MOST_EAGER_EFFORT (16u << 20)

struct announcement {
    struct transaction *transaction;
    struct pursuit *pursuit;
    const struct db_agenda *agendas; /* By stage. */
    struct flow_traits traits;
    uint32_t stage;
    uint32_t body_length;
    uint32_t file_length;
    bool bodies_are_due;
    bool body_goes_on;
    bool meets_new_rules; /* They have yet to see the stages that it has reached. */
    bool finds_put_off;
};

static size_t pursuit_size(uint32_t capacity)
{
    return sizeof(struct pursuit) + capacity * sizeof(struct lead);
}

/* Leaves the pursuit, which may be NULL, as it was if memory is out. */
static bool make_room(struct inspector *inspector, struct pursuit **place, uint32_t leads)
{
    struct pursuit *old = *place;
    if (old && old->capacity >= leads)
        return true;
    uint32_t capacity = RTE_MAX(2 * leads, (uint32_t)FIRST_LEADS);
    struct allowance *memory = &inspector->counters->memory.leads;
    size_t before = old ? pursuit_size(old->capacity) : 0, after = pursuit_size(capacity);
    bool is_new = !old;
    struct pursuit *pursuit = allowance_admits(memory, before, after) ? realloc(old, after) : NULL;
    if (!pursuit) {
        inspection_run_out_of_memory(inspector);
        return false;
    }
    if (is_new)
        *pursuit = (struct pursuit){.bank = inspector->bank->serial};
    pursuit->capacity = capacity;
    allowance_change(memory, before, after);
    *place = pursuit;
    return true;
}

void inspector_close_transaction(struct inspector *inspector, struct transaction *transaction)
{
    actions_release(inspector, transaction);
    for (unsigned direction = 0; direction < 2; direction++) {
        struct pursuit *pursuit = transaction->pursuit[direction];
        if (pursuit)
            allowance_change(&inspector->counters->memory.leads, pursuit_size(pursuit->capacity),
                             0);
        free(pursuit);
        transaction->pursuit[direction] = NULL;
    }
}

static void begin_file(const struct db_image *db, struct pursuit *pursuit, uint32_t file)
{
    pursuit->file = file;
    pursuit->file_length = pursuit->file_scanned = 0;
    for (struct lead *lead = pursuit->leads; lead < pursuit->leads + pursuit->count; lead++)
        if (lead->rule != NO_RULE && db->rule[lead->rule].is_for_each_file)
            lead->has_matched = false;
}

static uint32_t length_of(const struct inspector *inspector, const struct parser *parser,
                          struct transaction *transaction, unsigned direction, uint32_t buffer)
{
    struct bytes bytes;
    bool is_there = inspector_wants(inspector, buffer, direction) &&
                    parser->buffer(transaction, direction, buffer, 0, &bytes);
    return is_there ? bytes.length : 0;
}

static bool bodies_are_due(const struct inspector *inspector, const struct announcement *news)
{
    const struct pursuit *pursuit = news->pursuit;
    if (news->stage == WEIR_STAGE_WHOLE || (news->body_length == 0 && news->file_length == 0))
        return true;
    uint32_t growth =
        RTE_MAX(news->body_length - pursuit->body_length, news->file_length - pursuit->file_length);
    if (!suspect_is(inspector->now.suspect, WEIR_FACT_ENFORCED))
        /* At fixed lengths, so that bytes which the NIC held back move no batch. */
        return growth > (RTE_MAX(news->body_length, news->file_length) % TAP_BATCH);
    return pursuit->effort < MOST_EAGER_EFFORT || growth >= STRAINED_BATCH;
}

static bool is_scanned_piecemeal(const struct db_source *source)
{
    return source->transforms.count == 0 && buffer_is_body(source->buffer);
}

/* Where a literal that no earlier scan has seen whole can start. */
static uint32_t first_unscanned(const struct db_source *source, const struct pursuit *pursuit,
                                uint32_t length)
{
    if (!is_scanned_piecemeal(source))
        return 0;
    uint32_t scanned =
        source->buffer == WEIR_BUFFER_FILE_DATA ? pursuit->file_scanned : pursuit->body_scanned;
    return scanned > DB_LONGEST_LITERAL && scanned <= length ? scanned - DB_LONGEST_LITERAL : 0;
}

static void scan_stage(struct inspector *inspector, const struct announcement *news, uint32_t stage)
{
    const struct db_image *db = inspector->db;
    DB_EACH (watch, db, watch, news->agendas[stage].watches) {
        /* A body's literals wait for no batch: a rule's raw tests need the window that has them. */
        if (stage >= WEIR_STAGE_GROWING && !news->bodies_are_due &&
            !is_scanned_piecemeal(&db->source[watch->source]))
            continue;
        struct bytes value;
        for (uint32_t i = 0; buffers_get(inspector->kit.buffers, watch->source, i, &value); i++) {
            uint32_t from =
                first_unscanned(&db->source[watch->source], news->pursuit, value.length);
            const struct scan scan = {
                .bytes = value.data + from,
                .length = value.length - from,
                .traits = &news->traits,
                .origins = &(int64_t){-(int64_t)from},
                .origin_count = 1,
                .found = inspector->kit.candidates,
            };
            scanners_scan(inspector->bank->lexicon, watch->scanner, &scan);
        }
    }
}

static void find_candidates(struct inspector *inspector, const struct announcement *news)
{
    uint32_t reached = news->pursuit->reached;
    bool starts_over = news->meets_new_rules || news->finds_put_off;
    uint32_t last = starts_over ? RTE_MAX(reached, news->stage) : news->stage;
    /* An early stage that comes again has new contents: a second hello, or trailers. */
    if (starts_over || (news->stage <= reached && news->stage < WEIR_STAGE_GROWING))
        reached = WEIR_STAGE_NOTHING;
    for (uint32_t stage = WEIR_STAGE_FIRST; stage <= last; stage++) {
        if (stage > reached)
            rule_set_add(inspector->kit.candidates, inspector->db,
                         news->agendas[stage].without_literal, &news->traits);
        if (stage >= WEIR_STAGE_GROWING || stage > reached)
            scan_stage(inspector, news, stage);
    }
}

static bool payload_holds(struct inspector *inspector, const struct db_rule *rule)
{
    const struct inspection *now = &inspector->now;
    const struct endpoint *source = &now->suspect->source;
    if (source->lower != now->sender.lower || source->upper != now->sender.upper ||
        source->port != now->sender.port)
        return false;
    struct findings findings;
    views_search_again(&inspector->search, rule, now->suspect, now->window, &findings);
    inspector->counters->searches += findings.searches;
    inspector->counters->search_limits += findings.gave_up;
    if (findings.gave_up && findings.match_count == 0)
        now->suspect->header.failed |= WEIR_FAILED_SEARCH_LIMIT;
    return findings.match_count > 0;
}

static bool is_ready(const struct db_rule *rule, const struct announcement *news)
{
    if (rule->stage < WEIR_STAGE_GROWING)
        return rule->stage <= news->pursuit->reached;
    if (rule->stage == WEIR_STAGE_WHOLE && news->body_goes_on && !rule->is_for_each_file)
        return false;
    return rule->stage <= news->stage && news->bodies_are_due;
}

/* Spares a new candidate's raw tests, which would run again at each announcement. */
static bool is_hopeless(struct inspector *inspector, const struct announcement *news,
                        const struct db_rule *rule)
{
    return rule->program.steps.count > 0 && !rule->shares_variables &&
           rule->stage < WEIR_STAGE_GROWING && is_ready(rule, news) &&
           inspection_test_buffers(inspector, rule) == FINDING_NEVER;
}

static bool is_worth_following(struct inspector *inspector, const struct announcement *news,
                               const struct db_rule *rule)
{
    return inspection_concerns(inspector, rule) && !is_hopeless(inspector, news, rule);
}

/* Whether a rule could only wait for another announcement, which can find it again. A body
 * is announced too often for that, and raw tests must see each window. */
static bool can_be_put_off(struct inspector *inspector, const struct announcement *news,
                           const struct db_rule *rule)
{
    if (news->pursuit->reached >= WEIR_STAGE_GROWING || rule->program.steps.count > 0)
        return false;
    return rule->stage > news->pursuit->reached ||
           buffers_lack_any(inspector->kit.buffers, rule->buffers);
}

/* False if the lead can be forgotten. */
static bool follow(struct inspector *inspector, const struct announcement *news, struct lead *lead,
                   bool has_seen_window)
{
    if (lead->has_matched)
        return true;
    const struct db_rule *rule = &inspector->db->rule[lead->rule];
    if (rule->program.steps.count > 0 && (!lead->payload_held || rule->shares_variables)) {
        if (lead->payload_held || !has_seen_window)
            lead->payload_held = payload_holds(inspector, rule);
        if (!lead->payload_held)
            return true;
        lead->identity = rule_identity(inspector->db, rule);
    }
    if (!is_ready(rule, news) || !inspection_allows(inspector, rule))
        return true;

    enum finding finding = inspection_test_buffers(inspector, rule);
    if (finding == FINDING_MATCH) {
        lead->has_matched = true;
        lead->identity = rule_identity(inspector->db, rule);
        actions_add(inspector, rule, news->transaction);
    }
    return finding != FINDING_NEVER;
}

/* Follows the old leads and the new candidates, merged in the order of evaluation. Returns how many
 * it has left in the inspector's `leads`. */
static uint32_t follow_all(struct inspector *inspector, const struct announcement *news)
{
    const struct lead *old = news->pursuit->leads;
    const struct lead *old_end = old + news->pursuit->count;
    uint32_t fresh = rule_set_take(inspector->kit.candidates);
    bool has_same_window = news->pursuit->inspection == inspector->inspections;
    uint32_t kept = 0;
    while (old < old_end || fresh != NO_RULE) {
        bool is_old = old < old_end && old->rule <= fresh;
        struct lead lead = is_old ? *old++ : (struct lead){.rule = fresh};
        if (lead.rule == fresh)
            fresh = rule_set_take(inspector->kit.candidates);
        if ((kept >= FIRST_LEADS || news->finds_put_off) && !lead.has_matched &&
            can_be_put_off(inspector, news, &inspector->db->rule[lead.rule])) {
            news->pursuit->has_put_off = true;
            continue;
        }
        inspector->counters->candidates += !is_old;
        if ((is_old || is_worth_following(inspector, news, &inspector->db->rule[lead.rule])) &&
            follow(inspector, news, &lead, is_old && has_same_window))
            inspector->kit.leads[kept++] = lead;
    }
    news->pursuit->inspection = inspector->inspections;
    return kept;
}

/* Held bytes that the other side's frame brings were judged when they passed the NIC. */
static bool is_old_news(const struct weir_host *header)
{
    return header->scan == WEIR_SCAN_HELD && header->facts & WEIR_FACT_PEER_STREAM &&
           header->new_from == WEIR_HELD_FROM(header);
}

void inspector_transaction(struct inspector *inspector, const struct parser *parser,
                           struct transaction *transaction, unsigned direction, uint32_t stage)
{
    const struct db_image *db = inspector->db;
    struct pursuit **place = &transaction->pursuit[direction];
    if (stage == WEIR_STAGE_NOTHING &&
        (!*place || (*place)->count == 0 || (*place)->inspection == inspector->inspections))
        return;
    if (!make_room(inspector, place, 0))
        return;
    struct pursuit *pursuit = *place;
    struct announcement news = {
        .transaction = transaction,
        .pursuit = pursuit,
        .agendas = db->agenda + (size_t)(2 * parser->service + direction) * DB_STAGES,
        .traits = {parser->service,
                   {inspector->now.traits.ports[0], inspector->now.traits.ports[1]}},
        .stage = stage,
        .body_goes_on = transaction->body_goes_on[direction],
        .meets_new_rules = pursuit->bank != inspector->bank->serial,
        .finds_put_off = pursuit->has_put_off && stage != WEIR_STAGE_NOTHING,
    };
    if (news.meets_new_rules) {
        pursuit_renumber(pursuit, db);
        pursuit->bank = inspector->bank->serial;
    }
    if (stage >= WEIR_STAGE_GROWING) {
        uint32_t body = direction ? WEIR_BUFFER_HTTP_RESPONSE_BODY : WEIR_BUFFER_HTTP_REQUEST_BODY;
        if (transaction->body_is_new[direction])
            pursuit->body_length = pursuit->body_scanned = 0;
        transaction->body_is_new[direction] = false;
        if (pursuit->file != transaction->files_begun[direction])
            begin_file(db, pursuit, transaction->files_begun[direction]);
        news.body_length = length_of(inspector, parser, transaction, direction, body);
        news.file_length =
            length_of(inspector, parser, transaction, direction, WEIR_BUFFER_FILE_DATA);
        news.bodies_are_due = bodies_are_due(inspector, &news);
        if (stage == WEIR_STAGE_GROWING && !news.meets_new_rules &&
            is_old_news(&inspector->now.suspect->header)) {
            pursuit->body_length = news.body_length;
            pursuit->file_length = news.file_length;
            return;
        }
    }

    buffers_select(inspector->kit.buffers, inspector->now.suspect, parser, transaction, direction);
    find_candidates(inspector, &news);
    pursuit->has_put_off &= !news.finds_put_off;
    pursuit->reached = RTE_MAX(pursuit->reached, stage);
    if (stage >= WEIR_STAGE_GROWING) {
        pursuit->body_scanned = news.body_length;
        pursuit->file_scanned = news.file_length;
    }
    if (news.bodies_are_due) {
        pursuit->body_length = news.body_length;
        pursuit->file_length = news.file_length;
        pursuit->effort += RTE_MAX(news.body_length, news.file_length);
    }

    uint32_t kept = follow_all(inspector, &news);
    if (!make_room(inspector, place, kept))
        kept = (*place)->capacity;
    memcpy((*place)->leads, inspector->kit.leads, kept * sizeof(struct lead));
    (*place)->count = kept;
}
