host_sources += files(
  'alert.c',
  'community_id.c',
  'eve.c',
  'evidence.c',
  'fast_log.c',
  'ip_protocols.c',
  'log_file.c',
  'record.c',
  'tally.c',
  'text.c',
)
