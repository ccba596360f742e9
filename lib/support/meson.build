compiler_sources += files('address_space.c', 'arena.c', 'build_id.c', 'map.c', 'process.c', 'stack.c', 'text.c', 'vec.c')
