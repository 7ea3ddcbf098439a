/* The keywords that test a buffer. search.h says what they return. */
#ifndef WEIR_HOST_KEYWORDS_PAYLOAD_H
#define WEIR_HOST_KEYWORDS_PAYLOAD_H

#include "host_fullmatch/search.h"

bool run_content(struct search *search, const struct db_step *step, int64_t cursor);
bool run_pcre(struct search *search, const struct db_step *step, int64_t cursor);
bool run_isdataat(struct search *search, const struct db_step *step, int64_t cursor);
bool run_byte_test(struct search *search, const struct db_step *step, int64_t cursor);
bool run_byte_jump(struct search *search, const struct db_step *step, int64_t cursor);
bool run_byte_extract(struct search *search, const struct db_step *step, int64_t cursor);
bool run_byte_math(struct search *search, const struct db_step *step, int64_t cursor);
bool run_size(struct search *search, const struct db_step *step, int64_t cursor);
bool run_base64_decode(struct search *search, const struct db_step *step, int64_t cursor);

#endif
