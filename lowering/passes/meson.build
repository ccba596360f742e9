compiler_sources += files(
  'barriers.c', 'common.c', 'concretize.c', 'hoist.c', 'kernels.c', 'outline.c', 'partition.c', 'relax.c',
  'slices.c', 'strided.c', 'unroll.c', 'vectorize.c', 'warps.c', 'widen.c',
)
