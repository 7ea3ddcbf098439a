# Each target compiles these against its own weir_platform.h.
microc_sources = files(
  'candidate.c',
  'classify.c',
  'dpi.c',
  'failure.c',
  'filter.c',
  'flow_table.c',
  'handshake.c',
  'host_link.c',
  'lock.c',
  'lookout.c',
  'pass.c',
  'pressure.c',
  'scan.c',
  'steering.c',
  'store.c',
  'stream.c',
)
microc_headers = declare_dependency(
  sources: [nic_layout[0], inspection_h, dpi_headers_h],
  include_directories: root_includes,
)
