#include "microc/lookout.h"

#include "microc/flow_table.h"
#include "microc/pass.h"
#include "microc/pressure.h"
#include "microc/store.h"

#if WEIR_SCANS_FOR_PARSERS

/* The host ends a parser that it has not heard of for long. */
#define LONGEST_SILENCE_SECONDS 30u

/* Held bytes this far behind would soon leave the side no room for new ones. */
#define FURTHEST_HELD (WEIR_STORE_SPAN / 2)

enum phase {
    OVER,
    SCANNING,
    QUIET /* It has reached its end, and the host has yet to hear so. */
};

/* Lies in the bytes of a block of the pool, so that a side without one pays a single word. */
struct scan {
    WEIR_SCAN_STATE state;
    uint32_t phase;
    uint32_t is_asked_for;
    uint32_t edition;
    uint32_t lookout;
    uint32_t reserved; /* Blocks. With none it holds no bytes. */
    uint32_t told_at;  /* When the parser last had a suspect. */

    uint32_t from;
    uint32_t to;
    uint32_t wanted_from;
    uint32_t scanned_to;

    /* The parser has not seen these. While it scans, the second is the side's edge. */
    uint32_t held_from;
    uint32_t held_to;

    /* Up to its verdict, the suspect with this ticket may fetch from here on. */
    uint32_t is_lent;
    uint32_t lent_ticket;
    uint32_t lent_from;

    uint32_t seen[NIC_SIGN_BITS / 32];
};

typedef char scan_fits_a_block[sizeof(struct scan) <= WEIR_BLOCK_BYTES ? 1 : -1];
typedef WEIR_MEM struct scan *scan_ptr;
typedef const WEIR_MEM struct nic_lookout *lookout_ptr;

#define TABLES(job) (&(job)->bank->tables)
#define SCAN(job, side) \
    ((scan_ptr)(WEIR_MEM void *)(job)->engine->config.blocks[(side)->scan].bytes)
#define HOLDS(scan) ((scan)->held_from != (scan)->held_to)
#define HAS_SEEN(scan, bit) ((scan)->seen[(bit) / 32] >> (bit) % 32 & 1)

static void reserve(weir_job_ptr job, scan_ptr scan, uint32_t blocks)
{
    (void)weir_fetch_and_add(&job->engine->blocks_reserved, blocks - scan->reserved);
    scan->reserved = blocks;
}

/* Below the tenth that making room keeps free, so the store really is short. */
static int store_is_short(weir_engine_ptr engine)
{
    return (engine->config.block_count - engine->blocks_held) * 12 < engine->config.block_count;
}

static int has_room_for(weir_job_ptr job, uint32_t blocks)
{
    weir_engine_ptr engine = job->engine;

    if (engine->blocks_reserved + blocks <= engine->config.block_count / 8)
        return !store_is_short(engine);
    weir_free_an_idle_flow(job);
    return 0;
}

static void begin(weir_job_ptr job, weir_side_ptr side, uint32_t wanted_from)
{
    lookout_ptr lookout = TABLES(job)->lookout + (job->flow->service == WEIR_SERVICE_FTP);
    uint32_t from = WEIR_SCAN_FROM(job->message);
    uint32_t length = wanted_from - from;
    uint32_t first = from;
    uint32_t blocks = 0;
    scan_ptr scan;

    if (lookout->holds) {
        length = WEIR_MIN(length, lookout->holds);
        blocks = length / WEIR_BLOCK_BYTES + 1;
        /* The raw tests of a rule see a window, which may begin in the head. */
        first -= WEIR_WINDOW_BYTES;
    }
    first = WEIR_LATER(first, side->kept_from);
    if (side->flags & WEIR_SIDE_GAPPED)
        first = WEIR_LATER(first, side->floor);
    if (WEIR_BEFORE(from, first) || side->edge - from >= length ||
        lookout->service != job->flow->service || !has_room_for(job, blocks))
        return;
    if (!side->scan) {
        side->scan = weir_store_take_block(job);
        if (!side->scan)
            return;
        SCAN(job, side)->reserved = SCAN(job, side)->is_lent = 0;
    }
    scan = SCAN(job, side);
    reserve(job, scan, blocks);
    scan->state = 0;
    scan->phase = SCANNING;
    scan->is_asked_for = 1;
    scan->edition = job->bank->edition;
    scan->lookout = (uint32_t)(lookout - TABLES(job)->lookout);
    scan->told_at = weir_frame_seconds(job->frame);
    scan->from = from;
    scan->to = from + length;
    scan->wanted_from = wanted_from;
    scan->scanned_to = first;
    scan->held_from = scan->held_to = side->edge;
    weir_zero(scan->seen, sizeof scan->seen);
    WEIR_COUNT(job, SCANS);
}

static void obey(weir_job_ptr job, weir_side_ptr side, int is_asked_for, uint32_t wanted_from)
{
    if (side->scan) {
        scan_ptr scan = SCAN(job, side);

        if (is_asked_for && scan->from == WEIR_SCAN_FROM(job->message))
            return;
        scan->is_asked_for = 0;
        if (scan->phase == SCANNING || !(side->flags & WEIR_SIDE_FOLLOWED))
            scan->phase = OVER;
        if (!(side->flags & WEIR_SIDE_FOLLOWED))
            scan->held_from = scan->held_to;
        if (weir_lookout_is_due(job, side))
            return;
    }
    /* Without a handshake the stream may yet be found to start earlier. */
    if (is_asked_for && (side->flags & (WEIR_SIDE_SYN | WEIR_SIDE_OWES)) == WEIR_SIDE_SYN &&
        job->message->generation == job->request->generation &&
        !job->engine->config.send_everything)
        begin(job, side, wanted_from);
}

void weir_lookout_obey(weir_job_ptr job)
{
    WEIR_LOCAL struct weir_host *message = job->message;
    weir_flow_ptr flow = job->flow;
    weir_side_ptr side;

    for (side = flow->sides; side != flow->sides + 2; side++) {
        int is_client = side == &flow->sides[flow->client];

        obey(job, side, message->scan == (is_client ? WEIR_SCAN_CLIENT : WEIR_SCAN_SERVER),
             is_client ? message->client_wanted_from : message->server_wanted_from);
    }
    /* The message may become a suspect again, for which this word is the cause. */
    WEIR_SCAN_FROM(message) = 0;
}

/* Whether a sighting that ends at this offset completes all that some rule needs. */
static int is_hit(weir_job_ptr job, scan_ptr scan, const WEIR_MEM struct nic_sighting *sighting,
                  uint32_t offset)
{
    const WEIR_MEM struct nic_sign *sign = TABLES(job)->sign + sighting->signs.first;
    const WEIR_MEM struct nic_sign *end = sign + sighting->signs.count;

    for (; sign != end; sign++) {
        const WEIR_MEM struct nic_companions *others;
        uint32_t left;

        if (offset > sign->latest || HAS_SEEN(scan, sign->bit))
            continue;
        if (!sign->bit)
            return 1;
        scan->seen[sign->bit / 32] |= 1u << sign->bit % 32;
        others = TABLES(job)->companions + sign->companions.first;
        for (left = sign->companions.count; left; left--, others++)
            if (HAS_SEEN(scan, others->one) && HAS_SEEN(scan, others->other))
                return 1;
    }
    return 0;
}

static int finds_a_hit(weir_job_ptr job, scan_ptr scan)
{
    lookout_ptr lookout = TABLES(job)->lookout + scan->lookout;
    uint32_t at = job->from;

    job->scan.transitions = TABLES(job)->half + lookout->transitions.first;
    job->scan.first_accepting = lookout->first_accepting;
    while (at != job->to) {
        uint32_t length = weir_pass_scan(job, at, 1);
        const WEIR_MEM uint32_t *hit;

        for (hit = job->scratch->hits; *hit; hit++)
            if (is_hit(job, scan,
                       TABLES(job)->sighting + lookout->sightings.first +
                           (WEIR_HIT_STATE(*hit) - lookout->first_accepting),
                       at + WEIR_HIT_INDEX(*hit) + 1 - scan->from))
                return 1;
        at += length;
    }
    return 0;
}

static int stays_quiet(weir_job_ptr job, scan_ptr scan)
{
    const WEIR_LOCAL struct weir_host *message = job->message;

    /* A parser joins the bytes on either side of a gap, which no scan from the start would see. */
    if (message->new_from != scan->held_to || scan->edition != job->bank->edition ||
        store_is_short(job->engine))
        return 0;
    /* A verdict to come may set a flowbit, and the rules behind it would then need the body. */
    if (!WEIR_BEFORE(job->own->edge, scan->to) &&
        (job->stage == WEIR_STAGE_SUSPECT || weir_flow_is_at_host(job->flow)))
        return 0;
    weir_pass_begin(job, WEIR_VIEW_STREAM);
    job->from = scan->scanned_to;
    job->scan.state = scan->state;
    if (finds_a_hit(job, scan))
        return 0;
    scan->state = job->scan.state;
    if (message->facts & WEIR_FACT_PEER_STREAM ||
        (message->facts & WEIR_FACT_PAYLOAD_IS_NEW && message->payload_at == message->new_from))
        return 1;

    /* Raw tests also see the payload, which on a tap may differ from the stream. */
    weir_pass_begin(job, WEIR_VIEW_PACKET);
    job->scan.state = 0;
    return !finds_a_hit(job, scan);
}

int weir_lookout_spares(weir_job_ptr job)
{
    weir_side_ptr own = job->own;
    scan_ptr scan = SCAN(job, own);

    if (scan->phase == SCANNING) {
        if (!stays_quiet(job, scan)) {
            scan->phase = OVER;
            return 0;
        }
        scan->scanned_to = scan->held_to = own->edge;
        if (!scan->reserved)
            scan->held_from = own->edge;
        if (!WEIR_BEFORE(own->edge, scan->to)) {
            scan->phase = scan->reserved ? QUIET : OVER;
            scan->held_from = own->edge;
            reserve(job, scan, 0);
            WEIR_COUNT(job, SCANS_QUIET);
        }
    }
    if (scan->phase == QUIET)
        return !WEIR_BEFORE(scan->wanted_from, own->edge);
    return scan->phase == SCANNING &&
           WEIR_BEFORE(weir_frame_seconds(job->frame), scan->told_at + LONGEST_SILENCE_SECONDS);
}

void weir_lookout_report(weir_job_ptr job)
{
    WEIR_LOCAL struct weir_host *message = job->message;
    scan_ptr scan = SCAN(job, job->own);

    if (scan->phase == QUIET) {
        scan->phase = OVER;
        message->scan = WEIR_SCAN_QUIET;
        WEIR_HELD_FROM(message) = scan->from;
    } else if (HOLDS(scan) && WEIR_BEFORE(scan->held_from, message->new_from)) {
        message->scan = WEIR_SCAN_HELD;
        WEIR_HELD_FROM(message) = scan->lent_from = scan->held_from;
        WEIR_HELD_TO(message) = WEIR_EARLIER(scan->held_to, message->new_from);
        scan->lent_ticket = job->own->suspects;
        scan->is_lent = 1;
    }
    scan->held_from = scan->held_to;
    scan->told_at = weir_frame_seconds(job->frame);
}

int weir_lookout_is_due(weir_job_ptr job, weir_side_ptr side)
{
    scan_ptr scan = SCAN(job, side);

    return !scan->is_asked_for && (HOLDS(scan) || scan->phase == QUIET);
}

/* A side without a scan names block 0. */
uint32_t weir_lookout_reserved(weir_job_ptr job, weir_flow_ptr flow)
{
    return SCAN(job, flow->sides)->reserved + SCAN(job, flow->sides + 1)->reserved;
}

int weir_lookout_is_at_risk(weir_job_ptr job)
{
    scan_ptr scan = SCAN(job, job->own);

    return job->own->block_count > scan->reserved + WEIR_ORDERLY_BLOCKS && HOLDS(scan);
}

uint32_t weir_lookout_keep(weir_job_ptr job, weir_side_ptr side, uint32_t keep)
{
    scan_ptr scan = SCAN(job, side);

    if (side->edge - scan->held_from > FURTHEST_HELD && scan->phase != QUIET) {
        scan->phase = OVER;
        scan->held_from = scan->held_to;
    }
    if ((uint16_t)(scan->lent_ticket - side->verdicts) >=
        (uint16_t)(side->suspects - side->verdicts))
        scan->is_lent = 0;
    if (scan->is_lent)
        keep = WEIR_EARLIER(keep, scan->lent_from);
    if (HOLDS(scan))
        keep = WEIR_EARLIER(keep, scan->held_from);
    if (scan->phase == SCANNING)
        return WEIR_EARLIER(keep, scan->scanned_to);
    if (scan->phase == OVER && !(scan->is_asked_for || scan->is_lent || HOLDS(scan)))
        weir_lookout_free(job, side);
    return keep;
}

void weir_lookout_free(weir_job_ptr job, weir_side_ptr side)
{
    reserve(job, SCAN(job, side), 0);
    weir_store_return_block(job, side->scan);
    side->scan = 0;
}

#endif
