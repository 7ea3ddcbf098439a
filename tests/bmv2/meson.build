mock_inspector = static_library(
  'mock_inspector',
  'mock_inspector.c',
  '../p4/mock_extern.c',
  dependencies: p4_pipeline.partial_dependency(includes: true, sources: true),
)
shared_module('mock-extern', name_prefix: '', link_whole: [bmv2_primitive, mock_inspector])
