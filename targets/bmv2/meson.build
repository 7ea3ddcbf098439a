# The C half needs no bmv2, so every machine checks it.
bmv2_inspector = static_library(
  'bmv2_inspector',
  'inspector.c',
  gnu_symbol_visibility: 'hidden',
  dependencies: dpdk_needs,
)

# The module is built where bmv2 is on PATH, against the headers that were installed with it.
bmv2_primitive = disabler()
bmv2 = find_program('simple_switch_grpc', required: false)
if not bmv2.found() or not add_languages('cpp', required: false, native: false)
  subdir_done()
endif

bmv2_includes = run_command(
  python,
  '-c', 'import pathlib, sys; print(pathlib.Path(sys.argv[1]).resolve().parents[1] / "include")',
  bmv2.full_path(),
  check: true,
).stdout().strip()
# Naming the compiler's own folder would change the order of its search.
bmv2_flags = bmv2_includes == '/usr/include' ? [] : ['-isystem', bmv2_includes]
if not meson.get_compiler('cpp').has_header('bm/bm_sim/actions.h', args: bmv2_flags)
  subdir_done()
endif

header_fields_h = custom_target(
  input: p4_json,
  output: 'header_fields.h',
  command: [python, '-m', 'targets.bmv2.header_fields', '@INPUT@', '@OUTPUT@'],
  depend_files: [c_headers_source, files('header_fields.py')],
  env: python_env,
)
bmv2_primitive = static_library(
  'bmv2_primitive',
  'primitive.cpp',
  header_fields_h,
  cpp_args: bmv2_flags,
  dependencies: p4_headers,
  # Other releases of bmv2 and of the compiler bring other warnings.
  override_options: ['cpp_std=c++17', 'optimization=1', 'debug=false', 'werror=false'],
  build_by_default: false,
)

# A sanitizer's runtime cannot be loaded into a program that was built without it.
if get_option('b_sanitize') == 'none'
  shared_module(
    'weir-bmv2',
    microc_sources,
    name_prefix: '',
    link_whole: [bmv2_primitive, bmv2_inspector],
    link_with: dpdk_program_library,
    link_args: '-Wl,--exclude-libs,ALL',
    gnu_symbol_visibility: 'hidden',
    dependencies: dpdk_needs,
    install: true,
    install_dir: 'lib' / 'weir',
  )
else
  bmv2_primitive = disabler()
endif
