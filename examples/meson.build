project('example', 'c', meson_version: '>=1.0')

# These come from an installed Weft, or else from subprojects/weft.wrap.
runtime = dependency('weft-runtime')
generators = executable('generators', 'generators.c', dependencies: dependency('weft-generator'))
weft = find_program('weft')

blur = custom_target(
  input: 'blur.weft',
  output: ['blur.o', 'blur.h'],
  command: [weft, 'compile', '@INPUT@', '--name', 'blur', '-o', '@OUTDIR@'],
)
brighten = custom_target(
  output: ['brighten.o', 'brighten.h'],
  command: [generators, 'brighten', 'type=u8', '--variants', 'in_place', '-o', '@OUTDIR@'],
)

executable('example', 'main.c', blur, brighten, dependencies: runtime)
