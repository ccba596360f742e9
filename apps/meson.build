sharpen = executable('sharpen', 'sharpen.c', 'sample.c', dependencies: [weft_dep, libm])

tiny = custom_target(
  input: 'call_cost.weft',
  output: ['tiny.o', 'tiny.h'],
  command: [weft_tool, 'compile', '@INPUT@', '--name', 'tiny', '-o', '@OUTDIR@'],
)
executable('call_cost', 'call_cost.c', tiny, dependencies: weft_runtime_dep)

subdir('gallery')
