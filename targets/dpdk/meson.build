subdir('capture')
subdir('p4')

dpdk_platform = declare_dependency(
  compile_args: '-D_GNU_SOURCE',
  include_directories: include_directories('.'),
  dependencies: microc_headers,
)
nic_tables_sources = [nic_layout[1], files('../hosted/tables.c')]
sieve_sources = files('sieve.c', 'sieve_making.c', 'sieve_pairs.c', 'sieve_planes.c', 'sieve_planes_making.c')

dpdk_needs = [capture, dpdk, dpdk_platform, host_matcher, p4_pipeline, dependency('threads')]
dpdk_program_library = static_library(
  'dpdk_program',
  nic_tables_sources,
  sieve_sources,
  '../hosted/report.c',
  '../nfp/ticket_order.c',
  'checksum.c',
  'complain.c',
  'eal.c',
  'foresight.c',
  'main.c',
  'matcher.c',
  'message_queue.c',
  'nic.c',
  'nic_commands.c',
  'nic_report.c',
  'options.c',
  'recorder.c',
  'region.c',
  'replay.c',
  'replayer.c',
  'stats.c',
  'survey.c',
  'control/request.c',
  'control/server.c',
  'control/unix_socket.c',
  'live/express.c',
  'live/host_keeper.c',
  'live/host_role.c',
  'live/host_watch.c',
  'live/host_worker.c',
  'live/ledger.c',
  'live/link.c',
  'live/nic_role.c',
  'live/nic_worker.c',
  'live/ration.c',
  'live/ring.c',
  'live/thread.c',
  'ports/dpdk_port.c',
  'ports/headers.c',
  'ports/intake.c',
  'ports/linux_port.c',
  'ports/linux_queue.c',
  'ports/offload.c',
  'ports/spread.c',
  dependencies: dpdk_needs,
)
# All but the extern, which tests also build in smaller forms.
dpdk_program = declare_dependency(link_whole: dpdk_program_library, dependencies: dpdk_needs)

# The extern is many small functions in many files, which are worth inlining into each other.
# A vector load of words that were just stored one by one would wait for every earlier store.
whole_extern = get_option('optimization') == '3' ? ['-flto', '-fno-tree-slp-vectorize', '-fno-tree-vectorize'] : []
executable(
  'weir-dpdk',
  microc_sources,
  c_args: whole_extern,
  link_args: whole_extern,
  dependencies: dpdk_program,
  install: true,
)
