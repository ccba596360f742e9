compiler_sources += files(
  'fold.c', 'interval.c', 'linear.c', 'node.c', 'print.c', 'prove.c', 'range.c', 'simplify.c', 'simplify_index.c',
  'simplify_value.c', 'statement.c', 'type.c', 'verify.c', 'walk.c',
)
