# The firmware and the card's double depend on a placement, so rehearsal.py compiles those. This is
# what surrounds the double.
nfp_python = files('program.py', 'sources.py')

pif_fields_h = custom_target(
  input: p4_json,
  output: 'pif_fields.h',
  command: [python, '-m', 'targets.nfp.sources', '@OUTDIR@'],
  depend_files: [nfp_python, 'placement.py', 'symbols.py'],
  depends: [filter_layout, classifier_layout, inspection_h],
  env: python_env,
)
garbage_json = custom_target(
  input: p4_json,
  output: 'with_garbage.json',
  command: [python, '-m', 'targets.nfp.program', '@INPUT@', '@OUTPUT@'],
  depend_files: nfp_python,
  env: python_env,
)
garbage_program = custom_target(
  input: [garbage_json, p4_info],
  output: ['with_garbage.h', 'with_garbage.c'],
  command: [
    [python, '-m', 'targets.dpdk.translator', '@INPUT0@', '@INPUT1@', '@OUTPUT@'],
    ['--structs', 'p4src/dpi_headers.h'],
  ],
  # It is made again whenever the translator changes.
  depend_files: nfp_python,
  depends: p4_program_c,
  env: python_env,
)

# Its own translation of the program takes the place of the library's.
executable(
  'weir-nfp-replay',
  garbage_program[1],
  pif_fields_h,
  'ticket_order.c',
  files('double/causality.c', 'double/replay.c', 'double/rounds.c'),
  c_args: '-D_GNU_SOURCE',
  link_with: dpdk_program_library,
  dependencies: dpdk_needs,
  install: true,
)

# Never built. It tells clang-tidy and editors how these files are compiled.
nfp_example = meson.current_build_dir() / 'example'
static_library(
  'nfp_example',
  pif_fields_h,
  files('double/card.c', 'double/intrinsics.c', 'double/memory.c', 'double/threads.c'),
  files('plugin/frame.c', 'plugin/lanes.c', 'plugin/memory.c', 'plugin/plugin.c'),
  c_args: ['-iquote', nfp_example, '-include', nfp_example / 'defines.h'],
  include_directories: [root_includes, include_directories('plugin', 'sdk')],
  build_by_default: false,
)
