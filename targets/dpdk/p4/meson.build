p4_program_c = custom_target(
  input: [p4_json, p4_info],
  output: ['program.h', 'program.c'],
  command: [
    [python, '-m', 'targets.dpdk.translator', '@INPUT@', '@OUTPUT@'],
    ['--structs', 'p4src/dpi_headers.h'],
  ],
  depend_files: [
    c_headers_source,
    files(
      '../../../control_plane/p4_entries.py',
      '../../../p4src/p4info.py',
      '../translator/__main__.py',
      '../translator/actions.py',
      '../translator/c_text.py',
      '../translator/control.py',
      '../translator/counters.py',
      '../translator/deparser.py',
      '../translator/expressions.py',
      '../translator/headers.py',
      '../translator/parser.py',
      '../translator/tables.py',
      '../translator/translation.py',
      '../translator/unsupported.py',
      '../translator/wire.py',
    ),
  ],
  env: python_env,
)

p4_pipeline_library = static_library(
  'p4_pipeline',
  p4_program_c,
  files('entries.c', 'mask_groups.c', 'pipeline.c', 'prefix_map.c', 'rows.c', 'table.c'),
  c_args: '-D_GNU_SOURCE',
  dependencies: p4_headers,
)
p4_pipeline = declare_dependency(
  sources: p4_program_c[0],
  link_with: p4_pipeline_library,
  dependencies: p4_headers,
)
