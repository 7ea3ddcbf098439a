test(
  'sieve',
  executable(
    'test_sieve',
    'test_sieve.c',
    '../../microc/scan.c',
    '../../targets/dpdk/region.c',
    sieve_sources,
    nic_tables_sources,
    dependencies: [cmocka, dpdk_platform],
  ),
  args: custom_target(
    input: 'write_sieve_tables.py',
    output: 'sieve.tables',
    command: [python, '@INPUT@', '@OUTPUT@'],
    build_always_stale: true,
    env: python_env,
  ),
  timeout: 300,
)

test(
  'ration',
  executable(
    'test_ration',
    'test_ration.c',
    '../../targets/dpdk/live/ledger.c',
    '../../targets/dpdk/live/ration.c',
    '../../targets/dpdk/ports/headers.c',
    dependencies: [cmocka, dpdk, dpdk_platform],
  ),
)

test(
  'offload',
  executable(
    'test_offload',
    'test_offload.c',
    '../../targets/dpdk/checksum.c',
    '../../targets/dpdk/ports/headers.c',
    '../../targets/dpdk/ports/offload.c',
    dependencies: [cmocka, dpdk, dpdk_platform],
  ),
)

test(
  'express',
  executable(
    'test_express',
    'test_express.c',
    '../../targets/dpdk/live/express.c',
    '../../targets/dpdk/live/ring.c',
    dependencies: [cmocka, dpdk, dpdk_platform],
  ),
)
