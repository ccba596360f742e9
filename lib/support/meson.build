compiler_sources += files('arena.c', 'map.c', 'text.c', 'vec.c')
