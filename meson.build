project(
  'weft',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['c_std=c11', 'warning_level=3', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-Wshadow', '-Wconversion', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla', '-Wformat=2', '-Wundef',
  language: 'c',
)

public_includes = include_directories('include')
private_includes = include_directories('include', 'lib', '.')
libm = cc.find_library('m')
threads = dependency('threads')

compiler_sources = []
subdir('lib/support')
subdir('lib/ir')
subdir('lib/lang')
subdir('lowering')
subdir('targets')
subdir('lib/driver')
