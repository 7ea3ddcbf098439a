/* FTP's control connection. A PORT command that names a third host is a transaction. */
#include "host_fullmatch/protocols/ftp/ftp.h"

#include <ctype.h>

#include "host_fullmatch/protocols/words.h"

enum reply {
    LOGGED_IN = 230,
    BEGIN_TLS = 234,
};

struct bounce {
    struct transaction transaction;
    struct bytes command;
};

struct ftp {
    struct lines lines[2];
    uint64_t bounces;
    bool has_asked_for_tls;
};

static enum detection detect(const struct opening *opening)
{
    static const char *const commands[] = {"user ",    "pass ", "port ",  "feat", "auth tls",
                                           "auth ssl", "opts ", "syst\r", NULL};
    /* Other greetings could as well be SMTP's. */
    static const char *const greetings[] = {"220 (", NULL};
    enum detection answer = detect_commands(opening, commands);

    return answer == DETECTED_NOT && opening->direction == 1 ? detect_words(opening, greetings)
                                                             : answer;
}

/* "h1,h2,h3,h4,p1,p2" */
static bool read_address(struct bytes text, uint32_t *address)
{
    while (text.length > 0 && !isdigit(text.data[0]))
        text = bytes_after(text, 1);
    *address = 0;
    for (unsigned i = 0; i < 4; i++) {
        struct bytes digits = trimmed(take_until(&text, ','));
        uint32_t octet = 0;

        for (uint32_t at = 0; at < digits.length; at++) {
            octet = 10 * octet + (digits.data[at] - '0');
            if (!isdigit(digits.data[at]) || octet > UINT8_MAX)
                return false;
        }
        *address = *address << 8 | octet;
    }
    return text.length > 0;
}

static void read_command(struct session *session, struct ftp *ftp, struct bytes command)
{
    struct bounce bounce = {.transaction.id = ftp->bounces, .command = command};
    uint32_t address;

    if (begins_with_word(command, "auth ")) {
        ftp->has_asked_for_tls = true;
        session_resume(session, 1);
    }
    if (take_word(&command, "port") && read_address(command, &address) &&
        address != session_client_v4(session)) {
        ftp->bounces++;
        session_inspect(session, &bounce.transaction, 0, WEIR_STAGE_FIRST);
        session_close_transaction(session, &bounce.transaction);
    }
}

static bool is_between_lines(const struct lines *lines)
{
    return lines->held.length == 0 && !lines->is_in_line;
}

static void feed(struct session *session, void *state, unsigned direction, struct bytes bytes)
{
    struct ftp *ftp = state;
    struct line line;

    while (lines_next(session, &ftp->lines[direction], &bytes, &line)) {
        if (direction == 0) {
            if (line.is_start)
                read_command(session, ftp, line.text);
        } else if (reply_code(line) == BEGIN_TLS && ftp->has_asked_for_tls) {
            session_upgrade(session, bytes);
            return;
        } else if (reply_code(line) == LOGGED_IN &&
                   !session_wants(session, WEIR_BUFFER_FTP_BOUNCE, 0)) {
            session_skip(session, 0, SKIP_THE_REST);
            session_skip(session, 1, SKIP_THE_REST);
            return;
        }
    }
    /* No login ends the parsing, so the only reply that matters is the one to AUTH. */
    if (direction == 1 && !ftp->has_asked_for_tls && is_between_lines(&ftp->lines[1]) &&
        session_wants(session, WEIR_BUFFER_FTP_BOUNCE, 0))
        session_skip(session, 1, SKIP_THE_REST);
}

/* The NIC looks for the commands that `read_command` acts on. */
static bool lull(void *state, struct lull *found)
{
    const struct ftp *ftp = state;

    *found = (struct lull){.direction = 0, .ahead = SKIP_THE_REST};
    return !ftp->has_asked_for_tls && is_between_lines(&ftp->lines[0]);
}

static void gap(struct session *session, void *state, unsigned direction, uint32_t length)
{
    struct lines *lines = &((struct ftp *)state)->lines[direction];

    (void)length;
    growing_free(session, &lines->held);
    lines->is_in_line = false;
}

static void release(struct session *session, void *state)
{
    struct ftp *ftp = state;

    growing_free(session, &ftp->lines[0].held);
    growing_free(session, &ftp->lines[1].held);
}

static bool buffer(struct transaction *transaction, unsigned direction, uint32_t which,
                   uint32_t index, struct bytes *out)
{
    (void)direction;
    (void)index;
    *out = ((struct bounce *)transaction)->command;
    return which == WEIR_BUFFER_FTP_BOUNCE;
}

const struct parser ftp_parser = {
    .service = WEIR_SERVICE_FTP,
    .state_size = sizeof(struct ftp),
    .detect = detect,
    .feed = feed,
    .gap = gap,
    .lull = lull,
    .release = release,
    .buffer = buffer,
};
