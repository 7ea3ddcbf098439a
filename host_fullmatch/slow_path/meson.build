host_sources += files(
  'datagram.c',
  'extensions.c',
  'packet.c',
  'parcel.c',
  'slow_path.c',
  'tunnels.c',
)
