host_sources += files('eve.c')
