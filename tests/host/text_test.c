/* Jansson's own writer is the reference for the members of a record. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "host_fullmatch/output/text.h"

#include <cmocka.h>

/* Releases the object. */
static void compare(json_t *object)
{
    char *expected = json_dumps(object, JSON_COMPACT | JSON_EMBED | JSON_ENSURE_ASCII);
    struct text text = {0};

    assert_non_null(expected);
    text_add_members(&text, object);
    text_add_bytes(&text, "", 1);
    assert_false(text.is_short);
    assert_int_equal(text.bytes[0], ',');
    assert_string_equal(text.bytes + 1, expected);
    text_free(&text);
    free(expected);
}

static void writes_each_kind_of_value(void **state)
{
    (void)state;
    compare(json_loads("{\"text\":\"a/b\",\"empty\":\"\",\"zero\":0,\"most\":9223372036854775807,"
                       "\"negative\":-1,\"real\":0.5,\"true\":true,\"null\":null,\"none\":{},"
                       "\"list\":[1,\"\\u00e9\",{\"a\":[]}],\"\\u2028\":\"\\ud83d\\ude00\","
                       "\"outer\":{\"inner\":{\"a\":1,\"b\":\"\\u0085\"},\"c\":2}}",
                       0, NULL));
}

static void escapes_each_character_in_keys_and_values(void **state)
{
    (void)state;
    for (int character = 0; character <= 0x7f; character++) {
        const char string[] = {'a', (char)character, 'z'};
        json_t *object = json_object();

        json_object_setn_new(object, string, sizeof string, json_stringn(string, sizeof string));
        compare(object);
    }
}

static void adds_nothing_for_no_members(void **state)
{
    struct text text = {0};

    (void)state;
    text_add_members(&text, json_object());
    text_add_members(&text, NULL);
    assert_int_equal(text.length, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_each_kind_of_value),
        cmocka_unit_test(escapes_each_character_in_keys_and_values),
        cmocka_unit_test(adds_nothing_for_no_members),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
