# C definitions of the formats that the compiler writes.
image_c = [python, '-m', 'dfa_compiler.image_c']
image_sources = files(
  'image.py',
  'image_c.py',
  'inspection.py',
  'model.py',
  'protocols.py',
  'record.py',
)

inspection_h = custom_target(
  output: 'inspection.h',
  command: [image_c, 'dfa_compiler.inspection', '@OUTPUT@'],
  depend_files: image_sources,
  env: python_env,
)
inspection = declare_dependency(sources: inspection_h, include_directories: root_includes)

filter_layout = custom_target(
  output: ['nic_layout.h', 'nic_layout.c'],
  command: [image_c, 'dfa_compiler.nic.layout', '@OUTPUT@'],
  depend_files: [image_sources, files('nic/layout.py')],
  env: python_env,
)
classifier_layout = custom_target(
  output: ['classifier_layout.h', 'classifier_layout.c'],
  command: [image_c, 'dfa_compiler.classifiers.layout', '@OUTPUT@'],
  depend_files: [image_sources, files('classifiers/layout.py')],
  env: python_env,
)

# The headers, then the sources, of both images that a NIC loads.
nic_layout = [[filter_layout[0], classifier_layout[0]], [filter_layout[1], classifier_layout[1]]]
