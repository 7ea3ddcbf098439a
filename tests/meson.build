subdir('microc')
subdir('host')
subdir('p4')
subdir('capture')
