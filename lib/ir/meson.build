compiler_sources += files(
  'scalar.c',
  'index/interval.c', 'index/lift.c', 'index/linear.c', 'index/prove.c', 'index/restore.c', 'index/spell.c',
  'node/node.c', 'node/print.c', 'node/range.c', 'node/type.c', 'node/verify.c', 'node/walk.c',
  'simplify/fold.c', 'simplify/index.c', 'simplify/simplify.c', 'simplify/statement.c', 'simplify/value.c',
)
