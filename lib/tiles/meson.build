compiler_sources += files('files.c', 'grid.c', 'parts.c', 'run.c')
