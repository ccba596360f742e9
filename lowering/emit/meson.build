compiler_sources += files(
  'arguments.c', 'async.c', 'describe.c', 'extern.c', 'groups.c', 'levels.c', 'memoize.c', 'prefetch.c', 'stores.c',
)
