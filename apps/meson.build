sharpen = executable('sharpen', 'sharpen.c', 'sample.c', dependencies: [weft_dep, libm])

tiny = custom_target(
  input: 'call_cost.weft',
  output: ['tiny.o', 'tiny.h'],
  command: [weft_tool, 'compile', '@INPUT@', '--name', 'tiny', '-o', '@OUTDIR@'],
)
executable('call_cost', 'call_cost.c', tiny, dependencies: weft_runtime_dep)

frame_sums = static_library('frame_sums', 'frame_sums.c', include_directories: public_includes)
frames = executable('frames', 'frames.c', link_with: frame_sums, dependencies: weft_dep)

subdir('gallery')
subdir('deblur')
subdir('animate')
subdir('cluster')
subdir('microbench')

reaction = executable('reaction', 'reaction.c', dependencies: weft_dep)
