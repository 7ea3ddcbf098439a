#include "host_fullmatch/bank.h"

#include <stdio.h>

#include "host_fullmatch/pursuit.h"

struct bank *bank_open(struct host_rules rules, uint32_t workers, char error[HOST_ERROR_SIZE])
{
    struct bank *bank = calloc(1, sizeof *bank + workers * sizeof *bank->toolkits);
    if (!bank)
        return NULL;
    bank->generation = rules.generation;
    bank->workers = workers;
    const char *fault = database_open(&bank->db, rules.database, rules.size);
    if (fault) {
        snprintf(error, HOST_ERROR_SIZE, "the host database is damaged: %s", fault);
    } else if ((bank->lexicon = lexicon_open(&bank->db))) {
        networks_fill(&bank->networks, &bank->db);
        return bank;
    }
    free(bank);
    return NULL;
}

bool bank_equip(struct bank *bank, uint32_t worker, struct counters *counters)
{
    const struct db_image *db = &bank->db;
    struct toolkit *kit = &bank->toolkits[worker];
    kit->regexes = regexes_open(db, counters);
    kit->candidates = rule_set_open(db);
    kit->recall = recall_open();
    kit->buffers = buffers_open(db, kit->regexes, counters);
    kit->leads = calloc((size_t)db->rule_count + MOST_ORPHANS, sizeof *kit->leads);
    kit->alerts = alert_counts_open(db);
    return kit->regexes && kit->candidates && kit->recall && kit->buffers && kit->leads &&
           kit->alerts;
}

void bank_close(struct bank *bank)
{
    if (!bank)
        return;
    for (struct toolkit *kit = bank->toolkits; kit < bank->toolkits + bank->workers; kit++) {
        alert_counts_close(kit->alerts);
        free(kit->leads);
        buffers_close(kit->buffers);
        free(kit->recall);
        free(kit->candidates);
        regexes_close(kit->regexes);
    }
    lexicon_close(bank->lexicon);
    free(bank);
}
