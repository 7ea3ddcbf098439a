/* For protocols of text lines. Words are given in lower case, and match either case. */
#ifndef WEIR_HOST_WORDS_H
#define WEIR_HOST_WORDS_H

#include "host_fullmatch/protocols/gathering.h"

bool begins_with_word(struct bytes text, const char *word);
bool is_word(struct bytes text, const char *word);

/* Takes the word off the front, if it is there. */
bool take_word(struct bytes *text, const char *word);

/* Takes the text before the first `separator`, or all of it, and drops the separator. */
struct bytes take_until(struct bytes *text, uint8_t separator);

/* Without the white space and line ends around it. */
struct bytes trimmed(struct bytes text);

/* Whether a stream opens with one of the words, which end with NULL. */
enum detection detect_words(const struct opening *opening, const char *const *words);

/* Likewise, for words that only a client says. */
enum detection detect_commands(const struct opening *opening, const char *const *commands);

/* A line, or a piece of one that is too long to hold. */
struct line {
    struct bytes text;
    struct bytes ending; /* CR LF, LF, or nothing when more of the line follows. */
    bool is_start;
};

/* Begins zeroed. */
struct lines {
    struct growing held;
    bool is_in_line;
};

#define LONGEST_LINE 4096u

bool lines_next(struct session *session, struct lines *lines, struct bytes *input,
                struct line *line);

/* The unfinished line, when no more of it will come. */
bool lines_rest(struct lines *lines, struct line *line);

/* The three digits of an SMTP or FTP reply if this is its last line, and otherwise 0. */
unsigned reply_code(struct line line);

#endif
