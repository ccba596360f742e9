compiler_sources += files(
  'evaluate.c', 'foreign.c', 'sparse.c',
)
