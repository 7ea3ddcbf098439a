host_sources += files('dcerpc.c', 'smb.c')
