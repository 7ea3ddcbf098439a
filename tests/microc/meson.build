engine_tables = custom_target(
  input: ['write_tables.py', 'engine.rules', 'other.rules'],
  output: ['little_endian.tables', 'big_endian.tables'],
  command: [python, '@INPUT@', '@OUTPUT@'],
  build_always_stale: true,
  env: python_env,
)

engine_test_sources = [
  files(
    'classify_test.c',
    'failure_test.c',
    'filter_test.c',
    'flow_test.c',
    'generation_test.c',
    'host_link_test.c',
    'main.c',
    'platform.c',
    'pressure_test.c',
    'report_test.c',
    'rig.c',
    'scan_test.c',
    'lookout_test.c',
    'steering_test.c',
    'stream_test.c',
    'threads.c',
    'threads_test.c',
  ),
  nic_tables_sources,
  files('../../targets/hosted/report.c'),
]
test_platform = declare_dependency(
  compile_args: '-D_GNU_SOURCE',
  include_directories: include_directories('.'),
  dependencies: microc_headers,
)

# Threads switch at each primitive.
test(
  'engine',
  executable('engine', microc_sources, engine_test_sources, dependencies: test_platform),
  args: engine_tables[0],
  timeout: 300,
)

# The other two builds cannot be combined with a sanitizer.
if get_option('b_sanitize') == 'none'
  instrumented_engine = static_library(
    'instrumented_engine',
    microc_sources,
    c_args: ['-O1', '-fsanitize=thread', '-fno-lto'],
    dependencies: test_platform,
  )
  test(
    'engine, switching threads at every access',
    executable(
      'engine_every_access',
      'every_access.c',
      engine_test_sources,
      link_with: instrumented_engine,
      dependencies: test_platform,
    ),
    args: engine_tables[0],
    timeout: 300,
  )

  big_endian_gcc = find_program('powerpc-linux-gnu-gcc', required: get_option('tests'))
  big_endian_qemu = find_program('qemu-ppc', required: get_option('tests'))
  if big_endian_gcc.found() and big_endian_qemu.found()
    big_endian_engine = custom_target(
      input: [microc_sources, engine_test_sources],
      output: 'engine_big_endian',
      command: [
        [big_endian_gcc, '-O2', '-static', '-Wl,--no-warn-rwx-segments', '-D_GNU_SOURCE', '@INPUT@', '-o', '@OUTPUT@'],
        ['-I', meson.project_source_root(), '-I', meson.project_build_root()],
        ['-I', meson.current_source_dir()],
      ],
      # The native build notices a changed header.
      depends: instrumented_engine,
    )
    test(
      'engine, 32-bit and big-endian',
      big_endian_qemu,
      args: [big_endian_engine, engine_tables[1]],
      timeout: 300,
    )
  endif
endif

# weir-dpdk with smaller externs, for test_features.py.
if get_option('b_sanitize') == 'none'
  foreach left_out : [
    ['filter'],
    ['placement'],
    ['arming'],
    ['lanes', 'bodies', 'classifiers'],
    ['placement', 'arming', 'lanes', 'classifiers'],
  ]
    switches = []
    foreach feature : left_out
      switches += '-DWEIR_WITH_@0@=0'.format(feature.to_upper())
    endforeach
    executable(
      'without_' + '_'.join(left_out),
      microc_sources,
      c_args: switches,
      dependencies: dpdk_program,
      implicit_include_directories: false,
      override_options: ['optimization=1', 'debug=false'],
    )
  endforeach
endif
