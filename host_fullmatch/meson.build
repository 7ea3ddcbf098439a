host_database = custom_target(
  output: ['layout.h', 'layout.c'],
  command: [image_c, 'dfa_compiler.host.layout', '@OUTPUT@'],
  depend_files: [image_sources, files('../dfa_compiler/host/layout.py')],
  env: python_env,
)

host_policy = custom_target(
  output: ['policy_layout.h', 'policy_layout.c'],
  command: [image_c, 'dfa_compiler.host.policy', '@OUTPUT@'],
  depend_files: [image_sources, files('../dfa_compiler/host/policy.py')],
  env: python_env,
)

host_dependencies = [dependency('threads'), digests, dpdk, hyperscan, inspection, jansson, p4_headers, pcre2, zlib]

# Each of these adds its files.
host_sources = []
subdir('protocols')
subdir('output')
subdir('slow_path')

host_library = static_library(
  'host_matcher',
  host_database,
  host_policy,
  host_sources,
  'actions.c',
  'bank.c',
  'bloom.c',
  'buffers.c',
  'candidates.c',
  'census.c',
  'database.c',
  'flows.c',
  'footings.c',
    'group.c',
  'history.c',
  'inspection.c',
  'inspector.c',
  'keywords/base64.c',
  'keywords/bytes.c',
  'keywords/content.c',
  'keywords/endpoints.c',
  'keywords/fields.c',
  'keywords/flowbits.c',
  'keywords/flowint.c',
  'keywords/headers.c',
  'keywords/isdataat.c',
  'keywords/pcre.c',
  'keywords/size.c',
  'keywords/tallies.c',
  'keywords/threshold.c',
  'keywords/transforms.c',
  'keywords/xbits.c',
  'lexicon.c',
  'networks.c',
  'nibbles.c',
  'pattern.c',
  'policy.c',
  'pursuit.c',
  'recall.c',
  'regexes.c',
  'scanners.c',
  'search.c',
  'sequencer.c',
  'spent.c',
  'suspect.c',
  'transactions.c',
  'unscanned.c',
  'variables.c',
  'views.c',
  'window.c',
  'worker.c',
  # Or no function that other files call could be inlined in its own.
  c_args: ['-D_GNU_SOURCE', '-fno-semantic-interposition'],
  dependencies: host_dependencies,
  # Or our search.h would hide the C library's.
  implicit_include_directories: false,
)
host_matcher = declare_dependency(link_with: host_library, dependencies: host_dependencies)
