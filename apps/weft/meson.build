# apps/cluster has these too.
shared_tool_sources = files(
  'arguments.c',
  'layout.c',
  'load.c',
  'notes.c',
  'options.c',
  'report.c',
  'schedule.c',
  'sources.c',
)
tool_sources = shared_tool_sources + files('commands.c', 'main.c', 'tiles.c')
