fuzz = executable(
  'fuzz',
  files(
    'algorithm.c', 'case.c', 'expression.c', 'kernels.c', 'loops.c', 'main.c', 'memory.c', 'schedule.c', 'shrink.c',
    'trial.c',
  ),
  dependencies: weft_dep,
)
test('fuzz', fuzz, args: ['--count=300', '--jobs=2', '--failures=3', '--seconds=120'], timeout: 1800)
