compiler_sources += files(
  'aot.c', 'aot_archive.c', 'aot_header.c', 'aot_object.c', 'aot_variants.c',
  'arguments.c', 'compile.c', 'layout.c', 'run.c',
)
