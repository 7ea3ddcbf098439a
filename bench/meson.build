executable(
  'scan_bench',
  'payloads.c',
  'scan_bench.c',
  '../microc/scan.c',
  '../targets/dpdk/region.c',
  sieve_sources,
  nic_tables_sources,
  dependencies: [capture, dpdk_platform, hyperscan],
)
