compiler_sources += files(
  'common.c', 'concretize.c', 'hoist.c', 'outline.c', 'partition.c', 'relax.c', 'strided.c', 'unroll.c',
  'vectorize.c', 'widen.c',
)
