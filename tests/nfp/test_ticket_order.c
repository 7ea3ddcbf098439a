#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "dfa_compiler/inspection.h"
#include "p4src/constants.h"
#include "p4src/dpi_codec.h"
#include "targets/nfp/ticket_order.h"

static struct ticket_order *order;
static uint16_t received[1024];
static size_t received_count;

void host_receive(struct host *host, const uint8_t *message, uint32_t length,
                  struct host_stamp stamp)
{
    struct weir_host header;

    (void)host;
    assert_int_equal(length, WEIR_HOST_BYTES);
    weir_host_read(&header, message);
    assert_int_equal(stamp.frame_number, header.ticket);
    received[received_count++] = header.ticket;
}

static void send_header(struct weir_host header)
{
    uint8_t message[WEIR_HOST_BYTES];

    weir_host_write(&header, message);
    ticket_order_receive(order, message, sizeof message,
                         (struct host_stamp){.frame_number = header.ticket});
}

#define SEND(...) send_header((struct weir_host){.kind = WEIR_KIND_SUSPECT, __VA_ARGS__})
#define EXPECT(...)                                                         \
    do {                                                                    \
        const uint16_t tickets[] = {__VA_ARGS__};                           \
        assert_int_equal(received_count * sizeof *tickets, sizeof tickets); \
        assert_memory_equal(received, tickets, sizeof tickets);             \
    } while (0)

static int open_order(void **state)
{
    (void)state;
    received_count = 0;
    return !(order = ticket_order_open(NULL, 4));
}

static int close_order(void **state)
{
    (void)state;
    ticket_order_close(order);
    return 0;
}

static void each_direction_waits_only_for_itself(void **state)
{
    (void)state;
    SEND(.flow = 1, .ticket = 2);
    SEND(.flow = 1, .ticket = 1);
    SEND(.flow = 1, .ticket = 0, .facts = WEIR_FACT_TO_SERVER);
    SEND(.flow = 2, .ticket = 0);
    SEND(.flow = 0, .ticket = 7);
    SEND(.flow = 4, .ticket = 8);
    send_header((struct weir_host){.kind = WEIR_KIND_FETCH, .flow = 1, .ticket = 9});
    SEND(.flow = 1, .ticket = 0);
    EXPECT(0, 0, 7, 8, 9, 0, 1, 2);
}

static void a_gap_is_given_up_at_the_second_tick(void **state)
{
    (void)state;
    SEND(.flow = 1, .ticket = 6);
    SEND(.flow = 1, .ticket = 5);
    ticket_order_tick(order);
    assert_int_equal(received_count, 0);
    ticket_order_tick(order);
    SEND(.flow = 1, .ticket = 3);
    SEND(.flow = 1, .ticket = 7);
    EXPECT(5, 6, 3, 7);
}

static void a_reused_handle_starts_again(void **state)
{
    (void)state;
    SEND(.flow = 1, .flow_serial = 1, .ticket = 0);
    SEND(.flow = 1, .flow_serial = 2, .ticket = 1);
    SEND(.flow = 1, .flow_serial = 1, .ticket = 4);
    SEND(.flow = 1, .flow_serial = 2, .ticket = 0);
    EXPECT(0, 4, 0, 1);
}

static void tickets_wrap(void **state)
{
    (void)state;
    for (uint32_t ticket = 0; ticket < 0xffff; ticket++, received_count = 0)
        SEND(.flow = 1, .ticket = ticket);
    SEND(.flow = 1, .ticket = 0);
    SEND(.flow = 1, .ticket = 0xffff);
    EXPECT(0xffff, 0);
}

static void waiting_is_bounded(void **state)
{
    (void)state;
    for (uint16_t ticket = 1; ticket <= 1000; ticket++)
        SEND(.flow = 1, .ticket = ticket);
    assert_int_equal(received_count, 1000);
    for (size_t i = 0; i < received_count; i++)
        assert_int_equal(received[i], i + 1);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, open_order, close_order)
    const struct CMUnitTest tests[] = {
        TEST(each_direction_waits_only_for_itself),
        TEST(a_gap_is_given_up_at_the_second_tick),
        TEST(a_reused_handle_starts_again),
        TEST(tickets_wrap),
        TEST(waiting_is_bounded),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
