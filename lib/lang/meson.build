compiler_sources += files(
  'axes.c', 'notes.c',
  'analysis/algebra.c', 'analysis/conflict.c', 'analysis/dependence.c',
  'analysis/reduction.c', 'analysis/value_bounds.c',
  'builtins/boundary.c', 'builtins/builtin.c', 'builtins/declare.c', 'builtins/deferred.c', 'builtins/define.c',
  'builtins/foreign.c', 'builtins/functions.c', 'builtins/literal.c', 'builtins/operators.c', 'builtins/random.c',
  'builtins/reductions.c', 'builtins/shape.c', 'builtins/typing.c', 'builtins/wrapping.c',
  'context/advice.c', 'context/context.c', 'context/names.c', 'context/reading.c', 'context/value.c',
  'program/copier.c', 'program/copy.c', 'program/graph.c', 'program/members.c', 'program/program.c',
  'schedule/directives.c', 'schedule/loops.c', 'schedule/replay.c', 'schedule/rfactor.c', 'schedule/wrappers.c',
)
