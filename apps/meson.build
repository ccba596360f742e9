tool_sources = files('weft/arguments.c', 'weft/commands.c', 'weft/main.c', 'weft/options.c', 'weft/report.c')

sharpen = executable('sharpen', 'sharpen.c', 'sample.c', dependencies: [weft_dep, libm])
