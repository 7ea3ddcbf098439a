host_sources += files(
  'attachment.c',
  'mime.c',
  'parameters.c',
  'smtp.c',
  'summary.c',
)
