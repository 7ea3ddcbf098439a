#include "host_fullmatch/pursuit.h"

#include <stdlib.h>

#include "host_fullmatch/rule_set.h"

static int by_rule(const void *left, const void *right)
{
    uint32_t a = ((const struct lead *)left)->rule;
    uint32_t b = ((const struct lead *)right)->rule;
    return (a > b) - (a < b);
}

void pursuit_renumber(struct pursuit *pursuit, const struct db_image *db)
{
    uint32_t kept = 0;
    uint32_t orphans = 0;
    for (uint32_t i = 0; i < pursuit->count; i++) {
        struct lead lead = pursuit->leads[i];
        if (!lead.has_matched && !lead.payload_held)
            continue;
        const struct db_rule *rule = database_find_rule(db, lead.identity);
        lead.rule = rule ? (uint32_t)(rule - db->rule) : NO_RULE;
        if (rule || (lead.has_matched && orphans++ < MOST_ORPHANS))
            pursuit->leads[kept++] = lead;
    }
    qsort(pursuit->leads, kept, sizeof *pursuit->leads, by_rule);
    pursuit->count = kept;
    pursuit->body_scanned = pursuit->file_scanned = 0;
    pursuit->body_length = pursuit->file_length = 0;
}
