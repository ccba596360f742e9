compiler_sources += files(
  'divide.c',
  'exponential.c',
  'idioms.c',
  'large_angles.c',
  'lower.c',
  'narrow.c',
  'reals.c',
  'relax.c',
  'spell.c',
  'sums.c',
  'trigonometry.c',
)
