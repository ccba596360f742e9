compiler_sources += files(
  'arithmetic.c', 'evaluate.c', 'foreign.c', 'sparse.c',
)
