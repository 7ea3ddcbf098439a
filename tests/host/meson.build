host_harness = executable('host_harness', 'harness.c', dependencies: host_matcher)
test('sifting', executable('sifting_test', 'sifting_test.c', dependencies: [cmocka, host_matcher]))
test('text', executable('text_test', 'text_test.c', dependencies: [cmocka, host_matcher]))

# A plain pytest run takes the release build's harness. This one adds the sanitizers'.
if get_option('b_sanitize') != 'none'
  test(
    'host',
    python,
    args: ['-m', 'pytest', '-q', meson.current_source_dir()],
    env: {'WEIR_BUILD': meson.project_build_root()},
    depends: host_harness,
    timeout: 300,
  )
endif
