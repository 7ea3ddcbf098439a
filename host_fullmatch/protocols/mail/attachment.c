#include "host_fullmatch/protocols/mail/attachment.h"

#include <ctype.h>
#include <string.h>

/* A file that is longer than BODY_LIMIT is shown in several windows, each like a file of its own.
 */
#define LONGEST_FILE (1024u * 1024u)
#define WINDOW_OVERLAP 4096u

static uint8_t *put_ending(uint8_t *out, uint32_t length)
{
    if (length == 2)
        *out++ = '\r';
    if (length > 0)
        *out++ = '\n';
    return out;
}

static uint8_t *copy_line(struct attachment *attachment, struct line line, uint8_t *out)
{
    out = put_ending(out, attachment->owed_ending);
    attachment->owed_ending = line.ending.length;
    memcpy(out, line.text.data, line.text.length);
    return out + line.text.length;
}

static uint8_t *decode_base64(struct attachment *attachment, struct bytes text, uint8_t *out)
{
#define SIX(first, value) \
    [(first)] = (value), (value) + 1, (value) + 2, (value) + 3, (value) + 4, (value) + 5
#define LETTERS(first, value)                                                          \
    SIX(first, value), SIX((first) + 6, (value) + 6), SIX((first) + 12, (value) + 12), \
        SIX((first) + 18, (value) + 18), (value) + 24, (value) + 25
    /* One more than each digit's value. */
    static const uint8_t digits[256] = {
        LETTERS('A', 1), LETTERS('a', 27), SIX('0', 53), 59, 60, 61, 62, ['+'] = 63, ['/'] = 64};
    uint32_t bits = attachment->held;
    uint32_t count = attachment->held_count;

    for (uint32_t i = 0; i < text.length; i++) {
        uint32_t digit = digits[text.data[i]];

        if (digit > 0) {
            bits = bits << 6 | (digit - 1);
            count += 6;
            if (count >= 8) {
                count -= 8;
                *out++ = bits >> count;
            }
        } else if (text.data[i] == '=' && count < 6) {
            count = 0;
        }
    }
    attachment->held = bits;
    attachment->held_count = count;
    return out;
}

static uint8_t hex_value(uint8_t digit)
{
    return isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10;
}

/* An equals sign without two digits after it is dropped. */
static uint8_t *decode_quoted_printable(struct attachment *attachment, struct line line,
                                        uint8_t *out)
{
    for (uint32_t i = 0; i < line.text.length; i++) {
        uint8_t byte = line.text.data[i];

        if (attachment->held_count == 1 && isxdigit(byte)) {
            attachment->held = byte;
            attachment->held_count = 2;
        } else if (attachment->held_count == 2 && isxdigit(byte)) {
            *out++ = hex_value(attachment->held) << 4 | hex_value(byte);
            attachment->held_count = 0;
        } else {
            if (attachment->held_count == 2)
                *out++ = attachment->held;
            attachment->held_count = byte == '=';
            if (byte != '=')
                *out++ = byte;
        }
    }
    if (line.ending.length == 0)
        return out;

    if (attachment->held_count == 2)
        *out++ = attachment->held;
    bool is_soft_break = attachment->held_count == 1;
    attachment->held_count = 0;
    return is_soft_break ? out : put_ending(out, line.text.length > 0 ? 2 : line.ending.length);
}

static void next_window(struct session *session, struct attachment *attachment)
{
    attachment_close(session, attachment);
    attachment->bytes_before += BODY_LIMIT - WINDOW_OVERLAP;
    if (attachment->bytes_before >= LONGEST_FILE)
        return;
    memmove(attachment->data.data, attachment->data.data + BODY_LIMIT - WINDOW_OVERLAP,
            WINDOW_OVERLAP);
    attachment->data.length = WINDOW_OVERLAP;
    attachment->transaction.files_begun[0]++;
    attachment->is_open = true;
}

static void add(struct session *session, struct attachment *attachment, struct bytes bytes)
{
    while (bytes.length > 0 && attachment->is_open) {
        if (attachment->data.length == BODY_LIMIT)
            next_window(session, attachment);
        else if (growing_append(session, &attachment->data,
                                take_up_to(&bytes, BODY_LIMIT - attachment->data.length)))
            attachment->has_news = true;
        else
            attachment_close(session, attachment);
    }
}

void attachment_open(struct session *session, struct attachment *attachment, struct bytes name,
                     enum transfer_encoding encoding)
{
    attachment_close(session, attachment);
    attachment->name.length = attachment->data.length = attachment->bytes_before = 0;
    attachment->owed_ending = attachment->held_count = 0;
    attachment->encoding = encoding;
    attachment->is_open = attachment->has_news = true;
    attachment->transaction.files_begun[0]++;
    growing_append(session, &attachment->name, name);
}

void attachment_line(struct session *session, struct attachment *attachment, struct line line)
{
    uint8_t decoded[LONGEST_LINE + sizeof "\r\n"];
    uint8_t *end;

    if (!attachment->is_open || !session_wants(session, WEIR_BUFFER_FILE_DATA, 0))
        return;
    if (attachment->encoding == ENCODING_BASE64)
        end = decode_base64(attachment, line.text, decoded);
    else if (attachment->encoding == ENCODING_QUOTED_PRINTABLE)
        end = decode_quoted_printable(attachment, line, decoded);
    else
        end = copy_line(attachment, line, decoded);
    add(session, attachment, (struct bytes){decoded, end - decoded});
}

void attachment_show_news(struct session *session, struct attachment *attachment)
{
    if (attachment->is_open && attachment->has_news)
        session_inspect(session, &attachment->transaction, 0, WEIR_STAGE_GROWING);
    attachment->has_news = false;
}

void attachment_close(struct session *session, struct attachment *attachment)
{
    if (attachment->is_open)
        session_inspect(session, &attachment->transaction, 0, WEIR_STAGE_WHOLE);
    attachment->is_open = false;
}

bool attachment_buffer(struct transaction *transaction, unsigned direction, uint32_t which,
                       uint32_t index, struct bytes *out)
{
    const struct attachment *attachment = (struct attachment *)transaction;

    (void)index;
    *out = growing_bytes(which == WEIR_BUFFER_FILE_NAME ? &attachment->name : &attachment->data);
    if (out->length == 0)
        out->data = (const uint8_t *)"";
    return direction == 0 && (which == WEIR_BUFFER_FILE_NAME || which == WEIR_BUFFER_FILE_DATA);
}

void attachment_free(struct session *session, struct attachment *attachment)
{
    session_close_transaction(session, &attachment->transaction);
    growing_free(session, &attachment->name);
    growing_free(session, &attachment->data);
}
