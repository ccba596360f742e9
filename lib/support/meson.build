compiler_sources += files('arena.c', 'build_id.c', 'map.c', 'text.c', 'vec.c')
