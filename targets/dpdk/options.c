#include "targets/dpdk/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "targets/dpdk/complain.h"

static const struct option FLAGS[] = {
    {"role", required_argument, NULL, 'o'},
    {"workers", required_argument, NULL, 'n'},
    {"eal", required_argument, NULL, 'a'},
    {"folder", required_argument, NULL, 'd'},
    {"port", required_argument, NULL, 'i'},
    {"wire-name", required_argument, NULL, 'm'},
    {"transmit", no_argument, NULL, 'T'},
    {"requests", required_argument, NULL, 'q'},
    {"digest-fd", required_argument, NULL, 'g'},
    {"read", required_argument, NULL, 'r'},
    {"write", required_argument, NULL, 'w'},
    {"survey", required_argument, NULL, 'u'},
    {"eve", required_argument, NULL, 'e'},
    {"stats", required_argument, NULL, 's'},
    {"progress-fd", required_argument, NULL, 'p'},
    {"midstream", no_argument, NULL, 'M'},
    {"no-checksums", no_argument, NULL, 'K'},
    {"no-prefilter", no_argument, NULL, 'F'},
    {"fast-log", required_argument, NULL, 'f'},
    {"log-payload", no_argument, NULL, 'Y'},
    {"log-packet", no_argument, NULL, 'P'},
    {"max-flows", required_argument, NULL, '1'},
    {"store-mib", required_argument, NULL, '2'},
    {"parser-mib", required_argument, NULL, '3'},
    {"fragment-mib", required_argument, NULL, '4'},
    {"host-mib", required_argument, NULL, '5'},
    {0},
};

static bool append(const char **list, uint32_t *count, uint32_t most, const char *value,
                   const char *what)
{
    if (*count == most)
        return complain("there can be at most %u %s", most, what);
    list[(*count)++] = value;
    return true;
}

static bool take_bound(uint32_t *bound, const char *value)
{
    *bound = strtoul(value, NULL, 10);
    return true;
}

static bool take(struct options *options, int flag, const char *value)
{
    switch (flag) {
    case 'o':
        options->role = strcmp(value, "nic") ? ROLE_HOST : ROLE_NIC;
        return options->role == ROLE_NIC || !strcmp(value, "host");
    case 'n':
        options->workers = strtoul(value, NULL, 10);
        return (options->workers && options->workers <= MOST_WORKERS) ||
               complain("--workers must be from 1 to %d", MOST_WORKERS);
    case 'a':
        return append(options->eal, &options->eal_count, MOST_EAL_ARGUMENTS, value,
                      "EAL arguments");
    case 'd':
        options->folder = value;
        return true;
    case 'i':
        return append(options->ports, &options->port_count, MOST_PORTS, value, "ports");
    case 'm':
        return append(options->wire_names, &options->wire_name_count, MOST_PORTS, value, "ports");
    case 'T':
        options->transmit = true;
        return true;
    case 'q':
        options->requests = value;
        return true;
    case 'g':
        options->digest_fd = (int)strtol(value, NULL, 10);
        return true;
    case 'r':
        options->read = value;
        return true;
    case 'w':
        options->write = value;
        return true;
    case 'u':
        options->survey = value;
        return true;
    case 'e':
        options->eve = value;
        return true;
    case 'f':
        options->fast_log = value;
        return true;
    case 's':
        options->stats = value;
        return true;
    case 'p':
        options->progress_fd = (int)strtol(value, NULL, 10);
        return true;
    case 'M':
        options->midstream = true;
        return true;
    case 'K':
        options->no_checksums = true;
        return true;
    case 'F':
        options->no_prefilter = true;
        return true;
    case 'Y':
        options->log_payload = true;
        return true;
    case 'P':
        options->log_packet = true;
        return true;
    case '1':
        return take_bound(&options->max_flows, value);
    case '2':
        return take_bound(&options->store_mib, value);
    case '3':
        return take_bound(&options->parser_mib, value);
    case '4':
        return take_bound(&options->fragment_mib, value);
    case '5':
        return take_bound(&options->host_mib, value);
    default:
        return false;
    }
}

static bool is_complete(const struct options *options)
{
    bool has_logs = options->eve && options->fast_log;

    if (options->role == ROLE_REPLAY)
        return options->requests && options->read && has_logs;
    return options->folder && (options->role == ROLE_NIC ? options->port_count > 0 : has_logs);
}

bool options_parse(struct options *options, int count, char **arguments)
{
    *options = (struct options){.workers = 1, .progress_fd = -1, .digest_fd = -1};
    for (int flag; (flag = getopt_long(count, arguments, "", FLAGS, NULL)) != -1;)
        if (!take(options, flag, optarg))
            return false;
    return (optind == count && options->stats && is_complete(options)) ||
           complain("this is the data plane; `weir run` starts it");
}
