#include "targets/dpdk/options.h"

#include <getopt.h>
#include <stdlib.h>

#include "targets/dpdk/complain.h"

static const struct option FLAGS[] = {
    {"nic-tables", required_argument, NULL, 'n'},
    {"host-database", required_argument, NULL, 'd'},
    {"entries", required_argument, NULL, 't'},
    {"read", required_argument, NULL, 'r'},
    {"write", required_argument, NULL, 'w'},
    {"eve", required_argument, NULL, 'e'},
    {"stats", required_argument, NULL, 's'},
    {"progress-fd", required_argument, NULL, 'p'},
    {"midstream", no_argument, NULL, 'M'},
    {"no-checksums", no_argument, NULL, 'K'},
    {"no-prefilter", no_argument, NULL, 'F'},
    {"fast-log", required_argument, NULL, 'f'},
    {"log-payload", no_argument, NULL, 'Y'},
    {"log-packet", no_argument, NULL, 'P'},
    {0},
};

static bool take(struct options *options, int flag, const char *value)
{
    switch (flag) {
    case 'n':
        options->nic_tables = value;
        return true;
    case 'd':
        options->host_database = value;
        return true;
    case 't':
        options->entries = value;
        return true;
    case 'r':
        options->read = value;
        return true;
    case 'w':
        options->write = value;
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
    default:
        return false;
    }
}

bool options_parse(struct options *options, int count, char **arguments)
{
    bool understood = true;
    int flag;

    *options = (struct options){.progress_fd = -1};
    while (understood && (flag = getopt_long(count, arguments, "", FLAGS, NULL)) != -1)
        understood = take(options, flag, optarg);
    if (understood && optind == count && options->nic_tables && options->host_database &&
        options->entries && options->read && options->eve && options->fast_log && options->stats)
        return true;
    return complain("this is the data plane; `weir run` starts it");
}
