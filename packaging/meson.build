pkgconfig = import('pkgconfig')
# Compiled pipelines may call libm.
pkgconfig.generate(
  libweft_runtime,
  description: 'Buffers, threads and memory for compiled Weft pipelines',
  libraries: libm,
)

# The CMake package finds the rest from its own place, so an installation may be moved.
cmake_folder = get_option('libdir') / 'cmake/weft'
steps_up = []
foreach part : cmake_folder.split('/')
  steps_up += '..'
endforeach
facts = {
  'VERSION': meson.project_version(),
  'PREFIX': cmake_folder.startswith('/') ? get_option('prefix') : '${CMAKE_CURRENT_LIST_DIR}/' + '/'.join(steps_up),
  'BINDIR': get_option('bindir'),
  'LIBDIR': get_option('libdir'),
  'INCLUDEDIR': get_option('includedir'),
  'HAS_COMPILER': has_compiler ? 'TRUE' : 'FALSE',
}
foreach name : ['weft-config.cmake', 'weft-config-version.cmake']
  configure_file(input: name + '.in', output: name, configuration: facts, install_dir: cmake_folder)
endforeach

if has_compiler
  pkgconfig.generate(libweft, description: 'A compiler for fast image and array pipelines', requires: 'weft-runtime')
  pkgconfig.generate(libweft_generator, description: 'The main function of Weft generators', requires: 'weft')
  if mpi.found()
    pkgconfig.generate(libweft_mpi, description: 'Weft pipelines on the ranks of an MPI job', requires: 'weft')
  endif
  install_man('weft.1')
endif
