story_sources = files('connection.c', 'damage.c', 'link.c', 'rig.c', 'story.c', 'watchers.c')

# targets.mk sets up the builds that have this flag. In others, clang-tidy only needs the commands.
if '-fsanitize=fuzzer-no-link' not in get_option('c_args')
  static_library(
    'fuzzers',
    'capture.c',
    story_sources,
    dependencies: dpdk_needs,
    build_by_default: false,
  )
  subdir_done()
endif

executable(
  'fuzz_capture',
  'capture.c',
  c_args: '-D_GNU_SOURCE',
  link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=mmap,--wrap=munmap'],
  dependencies: [capture, zlib],
)

executable(
  'fuzz_story',
  story_sources,
  microc_sources,
  link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=session_take,--wrap=log_file_take'],
  # Not whole, since libFuzzer brings `main`.
  link_with: dpdk_program_library,
  dependencies: dpdk_needs,
)
