host_sources += files('ssh.c')
