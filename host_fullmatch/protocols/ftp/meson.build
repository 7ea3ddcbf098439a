host_sources += files('ftp.c')
