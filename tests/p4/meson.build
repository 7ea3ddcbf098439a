# The tests in this folder drive it from pytest.
executable('p4_harness', 'harness.c', 'mock_extern.c', dependencies: p4_pipeline)

executable('p4_benchmark', 'benchmark.c', dependencies: [p4_pipeline, dpdk])

test(
  'p4_workers',
  executable('test_workers', 'test_workers.c', dependencies: [p4_pipeline, cmocka, dependency('threads')]),
)
