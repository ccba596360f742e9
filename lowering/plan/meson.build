compiler_sources += files(
  'arguments.c', 'bounds.c', 'ceilings.c', 'checks.c', 'devices.c', 'fusion.c', 'instantiate.c', 'loops.c',
  'placement.c', 'regions.c', 'skipping.c', 'sliding.c', 'stack.c', 'storage.c', 'streaming.c', 'threads.c',
  'value_bounds.c', 'value_ranges.c',
)
