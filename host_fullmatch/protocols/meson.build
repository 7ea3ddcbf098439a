subdir('dns')
subdir('ftp')
subdir('http')
subdir('mail')
subdir('smb')
subdir('ssh')
subdir('tls')
host_sources += files(
  'detection.c',
  'feeding.c',
  'gathering.c',
  'growing.c',
  'json_text.c',
  'session.c',
  'session_calls.c',
  'spelling.c',
  'words.c',
)
