#include "host_fullmatch/protocols/mail/summary.h"

#include <rte_common.h>

#include "host_fullmatch/protocols/json_text.h"
#include "host_fullmatch/protocols/reader.h"

#define LONGEST_SUMMARY 8192u

static const struct {
    const char *object;
    const char *name;
    bool is_list;
} FIELDS[] = {
    [SUMMARY_HELO] = {"smtp", "helo", false},
    [SUMMARY_MAIL_FROM] = {"smtp", "mail_from", false},
    [SUMMARY_RCPT_TO] = {"smtp", "rcpt_to", true},
    [SUMMARY_FROM] = {"email", "from", false},
    [SUMMARY_TO] = {"email", "to", true},
    [SUMMARY_CC] = {"email", "cc", true},
    [SUMMARY_ATTACHMENT] = {"email", "attachment", true},
};

void summary_add(struct session *session, struct summary *summary, enum summary_field field,
                 struct bytes text)
{
    text.length = RTE_MIN(text.length, (uint32_t)UINT8_MAX);
    uint8_t head[] = {field, text.length};

    if (field == SUMMARY_HELO) {
        if (summary->helo.length == 0)
            growing_append(session, &summary->helo, text);
    } else if (summary->entries.length < LONGEST_SUMMARY &&
               growing_reserve(session, &summary->entries, sizeof head + text.length)) {
        growing_append(session, &summary->entries, (struct bytes){head, sizeof head});
        growing_append(session, &summary->entries, text);
    }
}

static json_t *member(json_t *object, const char *name, json_t *(*make)(void))
{
    if (!json_object_get(object, name))
        json_object_set_new(object, name, make());
    return json_object_get(object, name);
}

static void add_field(json_t *event, enum summary_field field, struct bytes text)
{
    json_t *object = member(event, FIELDS[field].object, json_object);

    if (FIELDS[field].is_list)
        json_array_append_new(member(object, FIELDS[field].name, json_array), json_text(text));
    else if (!json_object_get(object, FIELDS[field].name))
        json_add_text(object, FIELDS[field].name, text);
}

void summary_describe(const struct summary *summary, json_t *event)
{
    if (summary->helo.length > 0)
        add_field(event, SUMMARY_HELO, growing_bytes(&summary->helo));
    for (struct reader reader = {.rest = growing_bytes(&summary->entries)};
         reader.rest.length > 0;) {
        enum summary_field field = read_number(&reader, 1);
        add_field(event, field, read_counted(&reader, 1));
    }
}
