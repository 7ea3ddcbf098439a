/* What the hosts share, and how it is changed under them. */
#include <malloc.h>
#include <stdio.h>

#include "host_fullmatch/worker.h"

struct host_group {
    struct host_group_config config;
    struct logs logs;
    struct bank *banks[BANKS];
    uint32_t loads;
    struct policy *policy;
    struct tallies *thresholds; /* NULL until a rule has one. */
    struct tallies *xbits;      /* Likewise. */
    json_t *earlier_alerts;     /* Of the banks that were freed. */
    struct host *hosts[];
};

/* The parts overwrite this when they fail for another cause. */
static void assume_no_memory(char error[HOST_ERROR_SIZE])
{
    snprintf(error, HOST_ERROR_SIZE, "there is not enough memory for the host matcher");
}

static bool complete_bank(struct host_group *group, struct bank *bank, char error[HOST_ERROR_SIZE])
{
    if (bank->db.threshold_count && !group->thresholds &&
        !(group->thresholds = tallies_open(error)))
        return false;
    if (bank->db.xbit_use_count && !group->xbits && !(group->xbits = tallies_open(error)))
        return false;
    bank->thresholds = group->thresholds;
    bank->xbits = group->xbits;
    bank->serial = ++group->loads;
    for (uint32_t i = 0; i < group->config.workers; i++)
        if (!bank_equip(bank, i, &group->hosts[i]->counters))
            return false;
    return true;
}

static void publish(struct host_group *group)
{
    for (uint32_t i = 0; i < group->config.workers; i++) {
        worker_pause(group->hosts[i]);
        inspector_adopt(group->hosts[i]->inspector, group->banks, group->policy);
        worker_resume(group->hosts[i]);
    }
}

bool host_group_load(struct host_group *group, struct host_rules rules, char error[HOST_ERROR_SIZE])
{
    struct bank **place = &group->banks[rules.generation % BANKS];
    if (*place) {
        snprintf(error, HOST_ERROR_SIZE, "the bank for generation %u still holds generation %u",
                 rules.generation, (*place)->generation);
        return false;
    }
    assume_no_memory(error);
    struct bank *bank = bank_open(rules, group->config.workers, error);
    if (!bank || !complete_bank(group, bank, error)) {
        bank_close(bank);
        return false;
    }
    *place = bank;
    publish(group);
    error[0] = '\0';
    return true;
}

bool host_group_free(struct host_group *group, uint8_t generation, char error[HOST_ERROR_SIZE])
{
    struct bank *bank = group->banks[generation % BANKS];
    if (!bank || bank->generation != generation)
        return true;
    if (!group->banks[(generation + 1) % BANKS]) {
        snprintf(error, HOST_ERROR_SIZE, "generation %u is the only one that the host has",
                 generation);
        return false;
    }
    group->banks[generation % BANKS] = NULL;
    publish(group);
    for (uint32_t i = 0; i < group->config.workers; i++)
        alert_counts_add_to(group->earlier_alerts, bank->toolkits[i].alerts);
    bank_close(bank);
    /* Or the pages of small blocks, such as compiled regexes, would stay with the process. */
    malloc_trim(0);
    return true;
}

bool host_group_set_policy(struct host_group *group, const void *policy, size_t size,
                           char error[HOST_ERROR_SIZE])
{
    struct policy *old = group->policy;
    struct policy *fresh = policy_open(policy, size, error);
    if (!fresh)
        return false;
    group->policy = fresh;
    publish(group);
    free(old);
    return true;
}

bool host_group_reopen_logs(struct host_group *group, char error[HOST_ERROR_SIZE])
{
    bool has_reopened = log_file_reopen(group->logs.fast_log, error);
    return log_file_reopen(group->logs.records, error) && has_reopened;
}

static bool open_parts(struct host_group *group, char error[HOST_ERROR_SIZE])
{
    const struct host_group_config *config = &group->config;
    for (uint32_t i = 0; i < config->workers; i++)
        if (!(group->hosts[i] = worker_open(config, i, &group->logs)))
            return false;
    return (group->earlier_alerts = json_object()) &&
           host_group_load(group, config->rules, error) &&
           (group->logs.records = log_file_open(config->eve_path, config, error)) &&
           (group->logs.fast_log = log_file_open(config->fast_log_path, config, error));
}

struct host_group *host_group_open(const struct host_group_config *config,
                                   char error[HOST_ERROR_SIZE])
{
    if (config->workers == 0 || config->flow_handles == 0) {
        snprintf(error, HOST_ERROR_SIZE, "the host needs workers and flow handles");
        return NULL;
    }
    assume_no_memory(error);
    struct host_group *group = calloc(1, sizeof *group + config->workers * sizeof(void *));
    if (!group)
        return NULL;
    group->config = *config;
    if (open_parts(group, error))
        return group;
    host_group_close(group, error);
    return NULL;
}

struct host *host_open(struct host_group *group, const struct host_config *config,
                       char error[HOST_ERROR_SIZE])
{
    if (config->worker >= group->config.workers || config->largest_body == 0) {
        snprintf(error, HOST_ERROR_SIZE,
                 "a host needs a place in its group, and a link that takes data");
        return NULL;
    }
    group->hosts[config->worker]->config = *config;
    return group->hosts[config->worker];
}

static void add_allowance(struct allowance *sum, const struct allowance *more)
{
    sum->used += more->used;
    sum->peak += more->peak;
    sum->size += more->size;
}

static void report_allowance(json_t *stats, const char *name, struct allowance allowance)
{
    if (!json_object_get(stats, "pools"))
        json_object_set_new(stats, "pools", json_object());
    json_object_set_new(json_object_get(stats, "pools"), name,
                        json_pack("{sI sI sI}", "used", (json_int_t)allowance.used, "peak",
                                  (json_int_t)allowance.peak, "size", (json_int_t)allowance.size));
}

static void add_worker(struct host_group *group, uint32_t worker, struct counters *sums,
                       json_t *alerts)
{
    struct host *host = group->hosts[worker];
    worker_pause(host);
#define ADD(name) sums->name += host->counters.name;
    HOST_COUNTERS(ADD)
#undef ADD
#define ADD(name) add_allowance(&sums->memory.name, &host->counters.memory.name);
    HOST_ALLOWANCES(ADD)
#undef ADD
    /* The newer bank comes last, so that its messages are the ones shown. */
    bool starts_at_one =
        group->banks[0] && group->banks[1] && group->banks[1]->serial < group->banks[0]->serial;
    for (uint32_t i = 0; i < BANKS; i++)
        if (group->banks[i ^ starts_at_one])
            alert_counts_add_to(alerts, group->banks[i ^ starts_at_one]->toolkits[worker].alerts);
    worker_resume(host);
}

void host_group_report(struct host_group *group, json_t *stats)
{
    struct counters sums = {0};
    json_t *alerts = json_deep_copy(group->earlier_alerts);
    for (uint32_t i = 0; i < group->config.workers; i++)
        add_worker(group, i, &sums, alerts);
    sums.threshold_evictions = tallies_evictions(group->thresholds);
    sums.xbit_evictions = tallies_evictions(group->xbits);
    sums.log_lines_lost =
        log_file_lines_lost(group->logs.records) + log_file_lines_lost(group->logs.fast_log);

    json_t *counters = json_object();
#define REPORT(name) json_object_set_new(counters, #name, json_integer(sums.name));
    HOST_COUNTERS(REPORT)
#undef REPORT
    json_object_set_new(stats, "host", counters);
#define REPORT(name) report_allowance(stats, #name, sums.memory.name);
    HOST_ALLOWANCES(REPORT)
#undef REPORT
    json_object_set_new(stats, "alerts", alert_counts_rank(alerts));
    json_decref(alerts);
}

bool host_group_close(struct host_group *group, char error[HOST_ERROR_SIZE])
{
    for (uint32_t i = 0; i < group->config.workers; i++)
        worker_close(group->hosts[i]);
    char other_error[HOST_ERROR_SIZE];
    bool all_written = log_file_close(group->logs.records, error);
    if (!log_file_close(group->logs.fast_log, all_written ? error : other_error)) {
        if (!all_written && group->config.warn)
            group->config.warn(other_error);
        all_written = false;
    }
    for (uint32_t i = 0; i < BANKS; i++)
        bank_close(group->banks[i]);
    tallies_close(group->xbits);
    tallies_close(group->thresholds);
    json_decref(group->earlier_alerts);
    free(group->policy);
    free(group);
    return all_written;
}
