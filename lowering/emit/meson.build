compiler_sources += files(
  'allocations.c', 'arguments.c', 'async.c', 'describe.c', 'extern.c', 'groups.c', 'levels.c', 'memoize.c',
  'prefetch.c', 'profile.c', 'stores.c', 'trace.c', 'transfers.c',
)
