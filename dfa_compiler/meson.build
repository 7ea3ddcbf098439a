# C definitions of the formats that the compiler writes.
image_c = [python, '-m', 'dfa_compiler.image_c']
image_sources = files('image.py', 'image_c.py', 'inspection.py', 'model.py', 'protocols.py')

inspection_h = custom_target(
  output: 'inspection.h',
  command: [image_c, 'dfa_compiler.inspection', '@OUTPUT@'],
  depend_files: image_sources,
  env: python_env,
)
inspection = declare_dependency(sources: inspection_h, include_directories: root_includes)

nic_layout = custom_target(
  output: ['nic_layout.h', 'nic_layout.c'],
  command: [image_c, 'dfa_compiler.nic.layout', '@OUTPUT@'],
  depend_files: [image_sources, files('nic/layout.py')],
  env: python_env,
)
