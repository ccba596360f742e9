compiler_sources += files(
  'autoschedule.c', 'choices.c', 'compound.c', 'contest.c', 'cost_cpu.c', 'cost_gpu.c', 'cycles.c', 'directives.c',
  'draft.c', 'estimate.c', 'factoring.c', 'forecast.c', 'hardware.c', 'measure.c', 'moves.c', 'outline.c',
  'quantity.c', 'restrict.c', 'search.c', 'sweep.c', 'trace.c', 'traffic.c', 'tune.c', 'variation.c', 'workshop.c',
)
