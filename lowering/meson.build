subdir('arithmetic')
