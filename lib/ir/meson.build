compiler_sources += files('node.c', 'range.c', 'type.c', 'walk.c')
