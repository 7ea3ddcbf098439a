capture = declare_dependency(
  link_with: static_library(
    'capture',
    files('folder.c', 'gunzip.c', 'link_type.c', 'pcap.c', 'pcapng.c'),
    files('reader.c', 'window.c', 'writer.c'),
    c_args: '-D_GNU_SOURCE',
    dependencies: zlib,
    include_directories: root_includes,
  ),
  include_directories: root_includes,
)
