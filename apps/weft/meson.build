tool_sources = files('arguments.c', 'commands.c', 'load.c', 'main.c', 'options.c', 'report.c', 'schedule.c')
