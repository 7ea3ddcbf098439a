# The program that every target builds: Weir's, or the one that WEIR_P4 names. The control plane
# reads the installed copy.
p4_program = custom_target(
  output: ['program.json', 'program.p4info.json'],
  command: [python, '-m', 'p4src.choose', '@OUTPUT@'],
  build_always_stale: true,
  env: python_env,
  install: true,
  install_dir: get_option('datadir') / 'weir',
)
p4_json = p4_program[0]
p4_info = p4_program[1]

# C definitions of the headers that the P4 program shares with the extern and the host.
c_headers = [python, '-m', 'p4src.c_headers']
c_headers_source = files('c_headers.py')

dpi_headers_h = custom_target(
  input: p4_json,
  output: 'dpi_headers.h',
  command: [c_headers, 'structs', '@INPUT@', '@OUTPUT@'],
  depend_files: c_headers_source,
  env: python_env,
)
dpi_codec_h = custom_target(
  input: p4_json,
  output: 'dpi_codec.h',
  command: [c_headers, 'codec', '@INPUT@', '@OUTPUT@', 'host_t', 'p4src/dpi_headers.h'],
  depend_files: c_headers_source,
  env: python_env,
)
p4_headers = declare_dependency(
  sources: [dpi_headers_h, dpi_codec_h],
  include_directories: root_includes,
)
