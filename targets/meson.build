subdir('dpdk')
subdir('nfp')
subdir('bmv2')
