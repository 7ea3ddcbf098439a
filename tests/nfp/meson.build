test(
  'ticket order',
  executable(
    'test_ticket_order',
    'test_ticket_order.c',
    '../../targets/nfp/ticket_order.c',
    dependencies: [cmocka, inspection, jansson, p4_headers],
  ),
)
