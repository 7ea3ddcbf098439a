subdir('dpdk')
subdir('nfp')
