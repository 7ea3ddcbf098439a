# The tests in this folder drive it from pytest.
executable('p4_harness', 'harness.c', 'mock_extern.c', dependencies: p4_pipeline)

executable('p4_benchmark', 'benchmark.c', dependencies: [p4_pipeline, dpdk])
