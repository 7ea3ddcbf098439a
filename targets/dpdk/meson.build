subdir('capture')
subdir('p4')

dpdk_platform = declare_dependency(
  compile_args: '-D_GNU_SOURCE',
  include_directories: include_directories('.'),
  dependencies: microc_headers,
)
nic_tables_sources = [nic_layout[1], files('../hosted/tables.c')]

executable(
  'weir-dpdk',
  microc_sources,
  nic_tables_sources,
  'checksum.c',
  'complain.c',
  'eal.c',
  'main.c',
  'message_queue.c',
  'nic.c',
  'options.c',
  'region.c',
  'replay.c',
  dependencies: [capture, dpdk, dpdk_platform, host_matcher, p4_pipeline],
  install: true,
)
