project(
  'weir',
  'c',
  version: '0.1.0',
  meson_version: '>=1.3',
  default_options: ['c_std=gnu11', 'buildtype=release', 'debug=true', 'warning_level=2', 'werror=true'],
)

python = import('python').find_installation()
python_env = {'PYTHONPATH': ':'.join([meson.project_source_root()] + get_option('python_path'))}
root_includes = include_directories('.')

digests = dependency('libmd')
# DPDK brings libbsd, whose deprecated MD5 functions would otherwise be linked first.
dpdk = declare_dependency(dependencies: [digests, dependency('libdpdk', include_type: 'system')])
jansson = dependency('jansson')
# Vectorscan installs itself under the same name.
hyperscan = dependency('libhs', include_type: 'system')
pcre2 = dependency('libpcre2-8')
zlib = dependency('zlib')
cmocka = dependency('cmocka', required: get_option('tests'))

subdir('dfa_compiler')
subdir('p4src')
subdir('microc')
subdir('host_fullmatch')
subdir('targets')

if cmocka.found()
  subdir('tests')
  subdir('bench')
endif
