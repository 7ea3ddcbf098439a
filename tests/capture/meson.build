capture_fixtures = static_library('capture_fixtures', 'fixtures.c', dependencies: [capture, cmocka])

foreach name : ['input', 'link_types', 'pcap', 'pcapng', 'writer']
  test(
    'capture_' + name,
    executable(
      'test_' + name,
      'test_@0@.c'.format(name),
      link_with: capture_fixtures,
      dependencies: [capture, cmocka],
    ),
    suite: 'capture',
  )
endforeach
