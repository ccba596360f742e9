compiler_sources += files('fold.c', 'node.c', 'range.c', 'type.c', 'walk.c')
compiler_sources += files('linear.c', 'prove.c', 'simplify.c', 'simplify_index.c', 'simplify_value.c', 'statement.c')
