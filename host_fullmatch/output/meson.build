host_sources += files(
  'alert.c',
  'alert_counts.c',
  'community_id.c',
  'eve.c',
  'evidence.c',
  'fast_log.c',
  'ip_protocols.c',
  'log_file.c',
  'outlet.c',
  'record.c',
  'text.c',
)
