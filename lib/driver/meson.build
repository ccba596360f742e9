compiler_sources += files(
  'aot.c', 'aot_archive.c', 'aot_header.c', 'aot_object.c', 'aot_variants.c',
  'arguments.c', 'cache.c', 'cache_files.c', 'cache_key.c', 'compile.c', 'layout.c', 'run.c',
)

# The cache's keys hold the library's build id.
compiler_dependencies += [dependency('nettle'), declare_dependency(link_args: '-Wl,--build-id')]
