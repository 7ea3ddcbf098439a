host_sources += files('describe.c', 'dns.c', 'message.c')
