subdir('capture')
subdir('p4')
