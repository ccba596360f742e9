compiler_sources += files(
  'aot/aot.c', 'aot/archive.c', 'aot/header.c', 'aot/object.c', 'aot/variants.c',
  'cache/cache.c', 'cache/files.c', 'cache/key.c',
  'jit/arguments.c', 'jit/compile.c', 'jit/layout.c', 'jit/run.c',
)

# The cache's keys hold the library's build id.
compiler_dependencies += [dependency('nettle'), declare_dependency(link_args: '-Wl,--build-id')]
