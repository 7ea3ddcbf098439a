#include "targets/dpdk/stats.h"

#include <errno.h>
#include <string.h>

#include "targets/dpdk/complain.h"

json_t *stats_section(json_t *stats, const char *name)
{
    if (!json_object_get(stats, name))
        json_object_set_new(stats, name, json_object());
    return json_object_get(stats, name);
}

void stats_add(json_t *section, const char *name, uint64_t count)
{
    json_int_t before = json_integer_value(json_object_get(section, name));

    json_object_set_new(section, name, json_integer(before + (json_int_t)count));
}

void stats_set_cpu_seconds(json_t *stats, const char *part, double seconds)
{
    json_object_set_new(stats_section(stats, "cpu_seconds"), part, json_real(seconds));
}

bool stats_write(json_t *stats, const char *path)
{
    bool is_written =
        !json_dump_file(stats, path, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6)) ||
        complain("%s: %s", path, strerror(errno));

    json_decref(stats);
    return is_written;
}
