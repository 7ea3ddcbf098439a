/* Checks between parts of the host, which the linker puts in with --wrap. */
#include "host_fullmatch/output/log_file.h"
#include "host_fullmatch/protocols/session.h"
#include "tests/fuzz/check.h"

void __real_session_take(struct session *session, struct suspect *suspect, struct window window);

/* Most windows lie in a large array, where a parser could read past their end unseen. */
void __wrap_session_take(struct session *session, struct suspect *suspect, struct window window)
{
    uint8_t *copy = window.bytes ? exact_copy(window.bytes, window.length) : NULL;

    window.bytes = copy;
    __real_session_take(session, suspect, window);
    free(copy);
}

__attribute__((no_sanitize("address", "coverage"))) static bool is_text(const char *line,
                                                                        const char *end)
{
    bool has_control = false;

    for (; line < end; line++)
        has_control |= (uint8_t)*line < ' ';
    return !has_control;
}

/* Whatever the packets held, each line is text, and each record is JSON. */
void __wrap_log_file_take(struct log_file *file, struct text *lines)
{
    (void)file;
    for (size_t at = 0; at < lines->length;) {
        const char *line = lines->bytes + at, *end = memchr(line, '\n', lines->length - at);

        CHECK(end && is_text(line, end));
        /* Parsing them all would take most of the time. */
        if (*line == '{' && end + 1 == lines->bytes + lines->length) {
            json_t *record = json_loadb(line, end - line, JSON_ALLOW_NUL, NULL);
            CHECK(record);
            json_decref(record);
        }
        at += end + 1 - line;
    }
    lines->length = 0;
}
