capture = declare_dependency(
  link_with: static_library(
    'capture',
    files('link_type.c', 'pcap.c', 'pcapng.c', 'reader.c', 'window.c', 'writer.c'),
    include_directories: root_includes,
  ),
  include_directories: root_includes,
)
