/* SMTP. Each message is a transaction.
 *
 * Replies are not paired with commands, because a client could put that count out of step. The
 * message is taken to begin at DATA, and the few replies that matter are known by their codes. */
#include "host_fullmatch/protocols/mail/smtp.h"

#include <ctype.h>
#include <rte_common.h>

#include "host_fullmatch/protocols/mail/mime.h"

enum reply {
    READY = 220,
    SEND_THE_MESSAGE = 354,
};

enum phase {
    BEFORE_MESSAGE,
    DATA_REQUESTED, /* The server may yet refuse, so the lines may also be commands. */
    DATA_ACCEPTED,
    IN_CHUNKS,
    AFTER_MESSAGE,
};

/* The client's latest line, where only the server's reply can tell what it meant. */
enum doubtful_line {
    NO_DOUBT,
    MAYBE_DATA,
    MAYBE_END,
};

struct smtp {
    struct mime mime;
    struct summary summary;
    struct lines lines[2];
    enum phase phase;
    enum doubtful_line doubt;

    bool follows_bare_line_feed;
    bool uses_bare_line_feeds;

    struct lines chunk_lines;
    uint64_t chunk_left;
    bool is_last_chunk;

    bool has_greeted;
    bool has_asked_for_tls;
};

static enum detection detect(const struct opening *opening)
{
    return detect_commands(opening, (const char *const[]){"ehlo", "helo", "quit", NULL});
}

static void end_message(struct session *session, struct smtp *smtp)
{
    struct line line;

    if (lines_rest(&smtp->chunk_lines, &line))
        mime_line(session, &smtp->mime, &smtp->summary, line);
    smtp->chunk_lines.is_in_line = false;
    attachment_close(session, &smtp->mime.attachment);
    smtp->phase = AFTER_MESSAGE;
}

/* The last message stays until now, for the alerts of raw rules. */
static void prepare_message(struct session *session, struct smtp *smtp)
{
    uint64_t id = smtp->mime.attachment.transaction.id;

    if (smtp->phase == BEFORE_MESSAGE)
        return;
    end_message(session, smtp);
    mime_free(session, &smtp->mime);
    smtp->mime.attachment.transaction.id = id + 1;
    smtp->summary.entries.length = 0;
    smtp->phase = BEFORE_MESSAGE;
}

static void skip_unless_wanted(struct session *session)
{
    if (session_wants(session, WEIR_BUFFER_FILE_DATA, 0) ||
        session_wants(session, WEIR_BUFFER_FILE_NAME, 0))
        return;
    session_skip(session, 0, SKIP_THE_REST);
    session_skip(session, 1, SKIP_THE_REST);
}

/* "size [LAST]" */
static void begin_chunk(struct session *session, struct smtp *smtp, struct bytes text)
{
    if (smtp->phase != IN_CHUNKS)
        prepare_message(session, smtp);
    smtp->phase = IN_CHUNKS;
    smtp->chunk_left = 0;
    for (; text.length > 0 && isdigit(text.data[0]) && smtp->chunk_left <= UINT32_MAX;
         text = bytes_after(text, 1))
        smtp->chunk_left = 10 * smtp->chunk_left + (text.data[0] - '0');
    smtp->is_last_chunk = is_word(trimmed(text), "last");
    if (smtp->chunk_left == 0 && smtp->is_last_chunk)
        end_message(session, smtp);
    skip_unless_wanted(session);
}

static void read_chunk(struct session *session, struct smtp *smtp, struct bytes *bytes)
{
    struct bytes piece = take_up_to(bytes, RTE_MIN(smtp->chunk_left, bytes->length));
    struct line line;

    smtp->chunk_left -= piece.length;
    while (lines_next(session, &smtp->chunk_lines, &piece, &line))
        mime_line(session, &smtp->mime, &smtp->summary, line);
    if (smtp->chunk_left == 0 && smtp->is_last_chunk)
        end_message(session, smtp);
}

static void add_argument(struct session *session, struct smtp *smtp, enum summary_field field,
                         struct bytes text)
{
    text = trimmed(text);
    summary_add(session, &smtp->summary, field, take_until(&text, ' '));
}

static void read_command(struct session *session, struct smtp *smtp, struct line line)
{
    struct bytes text = trimmed(line.text);

    if (is_word(text, "data") || begins_with_word(text, "data ")) {
        prepare_message(session, smtp);
        smtp->phase = DATA_REQUESTED;
        smtp->uses_bare_line_feeds = line.ending.length == 1;
    } else if (take_word(&text, "bdat ")) {
        begin_chunk(session, smtp, trimmed(text));
    } else if (take_word(&text, "mail from:")) {
        /* Between chunks a server refuses this, and may go on with the message. */
        if (smtp->phase != IN_CHUNKS)
            prepare_message(session, smtp);
        add_argument(session, smtp, SUMMARY_MAIL_FROM, text);
    } else if (take_word(&text, "rcpt to:")) {
        add_argument(session, smtp, SUMMARY_RCPT_TO, text);
    } else if (take_word(&text, "ehlo") || take_word(&text, "helo")) {
        add_argument(session, smtp, SUMMARY_HELO, text);
        prepare_message(session, smtp);
    } else if (is_word(text, "rset")) {
        prepare_message(session, smtp);
    } else if (is_word(text, "starttls")) {
        smtp->has_asked_for_tls = true;
    }
}

static void read_data_line(struct session *session, struct smtp *smtp, struct line line)
{
    bool is_stuffed = line.is_start && take_word(&line.text, ".");

    if (is_stuffed && line.text.length == 0 && line.ending.length > 0) {
        /* Servers disagree on whether a dot beside a bare line feed ends the message. */
        if (smtp->uses_bare_line_feeds ||
            (line.ending.length == 2 && !smtp->follows_bare_line_feed)) {
            end_message(session, smtp);
            return;
        }
        smtp->doubt = MAYBE_END;
    }
    mime_line(session, &smtp->mime, &smtp->summary, line);
    if (smtp->phase != DATA_REQUESTED || !line.is_start)
        return;
    if (mime_is_plain(&smtp->mime))
        read_command(session, smtp, line);
    else if (is_word(trimmed(line.text), "data"))
        smtp->doubt = MAYBE_DATA;
}

static void read_client_line(struct session *session, struct smtp *smtp, struct line line)
{
    smtp->doubt = NO_DOUBT;
    if (smtp->phase == DATA_REQUESTED || smtp->phase == DATA_ACCEPTED)
        read_data_line(session, smtp, line);
    else if (line.is_start)
        read_command(session, smtp, line);
    /* The CR of a long line may have been at the end of its last piece. */
    smtp->follows_bare_line_feed =
        line.ending.length == 1 && (line.is_start || line.text.length > 0);
}

static void feed_client(struct session *session, struct smtp *smtp, struct bytes bytes)
{
    struct line line;

    while (bytes.length > 0) {
        if (smtp->chunk_left > 0)
            read_chunk(session, smtp, &bytes);
        else if (lines_next(session, &smtp->lines[0], &bytes, &line))
            read_client_line(session, smtp, line);
    }
    attachment_show_news(session, &smtp->mime.attachment);
}

static void accept_data(struct session *session, struct smtp *smtp)
{
    if (smtp->doubt == MAYBE_DATA)
        prepare_message(session, smtp);
    if (smtp->doubt == MAYBE_DATA || smtp->phase == DATA_REQUESTED)
        smtp->phase = DATA_ACCEPTED;
    smtp->doubt = NO_DOUBT;
    skip_unless_wanted(session);
}

static void feed_server(struct session *session, struct smtp *smtp, struct bytes bytes)
{
    struct line line;

    while (lines_next(session, &smtp->lines[1], &bytes, &line)) {
        unsigned code = reply_code(line);

        if (code == READY && smtp->has_greeted && smtp->has_asked_for_tls) {
            session_upgrade(session, bytes);
            return;
        }
        if (code == SEND_THE_MESSAGE)
            accept_data(session, smtp);
        else if (code != 0 && smtp->doubt == MAYBE_END && smtp->phase == DATA_ACCEPTED)
            end_message(session, smtp);
        smtp->has_greeted |= code != 0;
    }
}

static void feed(struct session *session, void *state, unsigned direction, struct bytes bytes)
{
    if (direction == 0)
        feed_client(session, state, bytes);
    else
        feed_server(session, state, bytes);
}

/* The lines go on after a loss, and so does the open file. */
static void gap(struct session *session, void *state, unsigned direction, uint32_t length)
{
    struct smtp *smtp = state;

    growing_free(session, &smtp->lines[direction].held);
    smtp->lines[direction].is_in_line = false;
    if (direction == 0)
        smtp->chunk_left -= RTE_MIN(smtp->chunk_left, length);
}

static void end(struct session *session, void *state, unsigned direction)
{
    struct smtp *smtp = state;
    struct line line;

    if (direction == 1)
        return;
    if (lines_rest(&smtp->lines[0], &line))
        read_client_line(session, smtp, line);
    end_message(session, smtp);
}

static void release(struct session *session, void *state)
{
    struct smtp *smtp = state;

    mime_free(session, &smtp->mime);
    growing_free(session, &smtp->summary.helo);
    growing_free(session, &smtp->summary.entries);
    growing_free(session, &smtp->lines[0].held);
    growing_free(session, &smtp->lines[1].held);
    growing_free(session, &smtp->chunk_lines.held);
}

static void describe(void *state, struct transaction *transaction, json_t *event)
{
    (void)transaction;
    summary_describe(&((struct smtp *)state)->summary, event);
}

const struct parser smtp_parser = {
    .service = WEIR_SERVICE_SMTP,
    .state_size = sizeof(struct smtp),
    .detect = detect,
    .feed = feed,
    .gap = gap,
    .end = end,
    .release = release,
    .buffer = attachment_buffer,
    .describe = describe,
};
