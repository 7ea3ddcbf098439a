/* The input is a story, which story.py describes. WEIR_FUZZ_FOLDER has the target's rules, and
 * WEIR_FUZZ_ACTS the acts that it allows. */
#include <limits.h>
#include <rte_common.h>
#include <zlib.h>

#include "tests/fuzz/check.h"
#include "tests/fuzz/connection.h"
#include "tests/fuzz/damage.h"
#include "tests/fuzz/link.h"

#define MARK "\xf5\xa7"
#define MARK_BYTES (sizeof MARK - 1)
#define PRELUDE_BYTES 3
#define MOST_ACTS 64
/* More than any parser's limit. That is slow, so most stories get far less. */
#define MOST_REPEATED_BYTES (140u << 10)
#define USUAL_REPEATED_BYTES 3000
#define LONG_STORY_ODDS 32
#define HOST_STATES 3

struct story {
    uint16_t port;
    struct connection connection;
    uint32_t bytes_to_repeat;
};

static const char *allowed_acts;

static void repeat(struct story *story, unsigned side, uint8_t root, struct bytes data)
{
    static uint8_t all[MOST_REPEATED_BYTES];
    uint32_t length = RTE_MIN(root * root * data.length, story->bytes_to_repeat);

    memcpy(all, data.data, RTE_MIN(data.length, length));
    for (uint32_t done = data.length; done < length; done *= 2)
        memcpy(all + done, all, RTE_MIN(done, length - done));
    story->bytes_to_repeat -= length;
    connection_say(&story->connection, side, (struct bytes){all, length}, 0);
}

static void perform(struct story *story, char act, uint8_t number, struct bytes data)
{
    struct connection *connection = &story->connection;
    unsigned side = act >= 'a';
    int32_t signed_number = number > INT8_MAX ? number - 256 : number;

    switch (side ? act - 'a' + 'A' : act) {
    case 'S':
        connection_say(connection, side, data, number);
        break;
    case 'R':
        repeat(story, side, number, data);
        break;
    case 'P':
        connection_send(connection, side, number, data);
        break;
    case 'J':
        connection->next[side] += (uint32_t)signed_number << (data.length ? *data.data % 32 : 0);
        break;
    case 'C':
        *connection = connection_to(story->port, number);
        break;
    case 'F':
        link_run_frame(data, number % 2, rig.modes & MODE_CHECKSUMS);
        break;
    case 'W':
        rig_wait(signed_number * abs(signed_number) / 8);
        break;
    case 'G':
        rig_use_generation(!rig.generation);
        break;
    case 'H':
        nic_set_host_state(rig.core, number % HOST_STATES);
        break;
    case 'T':
        link_tamper(number, data);
        break;
    default:
        damage_load(number, data);
    }
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    const char *folder = getenv("WEIR_FUZZ_FOLDER");
    char requests[PATH_MAX];

    (void)count;
    (void)arguments;
    CHECK(folder && (allowed_acts = getenv("WEIR_FUZZ_ACTS")));
    (void)snprintf(requests, sizeof requests, "%s/requests", folder);
    rig_open(requests, strchr(allowed_acts, 'F'));
    damage_open(folder);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < PRELUDE_BYTES)
        return 0;
    const uint8_t *at = data + PRELUDE_BYTES, *end = data + size;
    bool is_long = crc32(0, data, size) % LONG_STORY_ODDS == 0;
    struct story story = {
        .port = data[1] << 8 | data[2],
        .bytes_to_repeat = is_long ? MOST_REPEATED_BYTES : USUAL_REPEATED_BYTES,
    };

    story.connection = connection_to(story.port, 0);
    rig_begin(data[0]);
    for (int acts = 0; acts < MOST_ACTS && end - at >= 2 && !rig_is_weary(); acts++) {
        const uint8_t *mark = memmem(at + 2, end - at - 2, MARK, MARK_BYTES);
        const char *act = *at ? strchr(allowed_acts, *at) : NULL;

        perform(&story, act ? *act : allowed_acts[*at % strlen(allowed_acts)], at[1],
                (struct bytes){at + 2, (mark ? mark : end) - at - 2});
        at = mark ? mark + MARK_BYTES : end;
    }
    rig_end();
    damage_end();
    return 0;
}
