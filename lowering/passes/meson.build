compiler_sources += files(
  'accumulate.c', 'barriers.c', 'blocks.c', 'branches.c', 'common.c', 'concretize.c', 'copies.c', 'counts.c',
  'gathers.c', 'hoist.c', 'kernels.c', 'lookahead.c', 'merge.c', 'outline.c', 'partition.c', 'registers.c', 'relax.c',
  'scans.c', 'slices.c', 'stream.c', 'strided.c', 'unroll.c', 'vectorize.c', 'warps.c', 'widen.c',
)
