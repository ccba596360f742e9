jansson = dependency('jansson', required: false)
if jansson.found()
  commit = vcs_tag(input: 'commit.h.in', output: 'commit.h', command: ['git', 'describe', '--always', '--dirty'])
  microbench = executable(
    'microbench',
    'arithmetic.c', 'main.c', 'plot.c', 'results.c', 'stencils.c', 'streams.c', 'trial.c', commit,
    dependencies: [weft_dep, jansson],
  )
endif
