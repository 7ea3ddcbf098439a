#include "targets/dpdk/matcher.h"

#include <malloc.h>
#include <string.h>

#include "targets/dpdk/complain.h"
#include "targets/dpdk/nic.h"

static void warn(const char *line)
{
    complain("warning: %s", line);
}

void matcher_prepare(struct matcher *matcher, const struct options *options, uint32_t workers)
{
    matcher->config = (struct host_group_config){
        .workers = workers,
        .flow_handles =
            options->role == ROLE_HOST ? WEIR_HANDLE_MASK + 1 : nic_flow_handles(options),
        .parser_mib = options->parser_mib,
        .fragment_mib = options->fragment_mib,
        .other_mib = options->host_mib,
        .eve_path = options->eve,
        .fast_log_path = options->fast_log,
        .logs_payload = options->log_payload,
        .logs_packet = options->log_packet,
        .is_live = options->role == ROLE_HOST,
        .port_names = options->wire_names,
        .port_count = options->wire_name_count,
        .warn = warn,
    };
}

static bool empty_bank(struct matcher *matcher, struct matcher_bank *bank, struct request *request)
{
    char error[HOST_ERROR_SIZE];

    if (!bank->database.start)
        return true;
    if (!host_group_free(matcher->group, bank->generation, error))
        return request_refuse(request, "%s", error);
    region_release(&bank->database);
    malloc_trim(0);
    return true;
}

static bool holds(const struct matcher_bank *bank, struct host_rules rules)
{
    return bank->database.start && bank->generation == rules.generation &&
           bank->database.size == rules.size &&
           !memcmp(bank->database.start, rules.database, rules.size);
}

static bool load_database(void *subject, struct request *request)
{
    struct matcher *matcher = subject;
    char error[HOST_ERROR_SIZE];
    uint64_t generation;

    if (!request_number(request, "generation", UINT8_MAX, &generation))
        return false;
    struct matcher_bank *bank = &matcher->banks[generation % 2];
    struct host_rules rules = {generation, request->data.start, request->data.size};
    if (holds(bank, rules))
        return true;
    if (!empty_bank(matcher, bank, request))
        return false;

    matcher->config.rules = rules;
    if (matcher->group ? !host_group_load(matcher->group, rules, error)
                       : !(matcher->group = host_group_open(&matcher->config, error)))
        return request_refuse(request, "%s", error);
    *bank = (struct matcher_bank){request->data, generation};
    request->data = (struct region){0};
    return true;
}

bool matcher_free_database(void *subject, struct request *request)
{
    struct matcher *matcher = subject;
    uint64_t generation;

    if (!request_number(request, "generation", UINT8_MAX, &generation))
        return false;
    struct matcher_bank *bank = &matcher->banks[generation % 2];
    return bank->generation != generation || empty_bank(matcher, bank, request);
}

static bool set_policy(void *subject, struct request *request)
{
    const struct matcher *matcher = subject;
    char error[HOST_ERROR_SIZE];

    if (!matcher->group)
        return request_refuse(request, "the host matcher has no rules yet");
    return host_group_set_policy(matcher->group, request->data.start, request->data.size, error) ||
           request_refuse(request, "%s", error);
}

static bool reopen_logs(void *subject, struct request *request)
{
    const struct matcher *matcher = subject;
    char error[HOST_ERROR_SIZE];

    return !matcher->group || host_group_reopen_logs(matcher->group, error) ||
           request_refuse(request, "%s", error);
}

const struct command MATCHER_COMMANDS[] = {
    {"load_database", load_database},
    {"set_policy", set_policy},
    {"reopen_logs", reopen_logs},
    {0},
};

bool matcher_close(struct matcher *matcher)
{
    char error[HOST_ERROR_SIZE];
    bool succeeded =
        !matcher->group || host_group_close(matcher->group, error) || complain("%s", error);

    region_release(&matcher->banks[0].database);
    region_release(&matcher->banks[1].database);
    return succeeded;
}
