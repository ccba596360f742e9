compiler_sources += files(
  'arguments.c', 'compile.c', 'layout.c', 'run.c',
)
