# apps/cluster has these too.
shared_tool_sources = files('arguments.c', 'load.c', 'notes.c', 'sources.c', 'options.c', 'report.c', 'schedule.c')
tool_sources = shared_tool_sources + files('commands.c', 'main.c', 'tiles.c')
