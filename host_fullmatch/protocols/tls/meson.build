host_sources += files(
  'certificates.c',
  'describe.c',
  'distinguished_name.c',
  'handshake.c',
  'hello.c',
  'tls.c',
)
