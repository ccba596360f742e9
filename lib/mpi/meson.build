mpi = dependency('mpi', language: 'c', required: get_option('mpi'), include_type: 'system')
if mpi.found()
  libweft_mpi = shared_library(
    'weft-mpi',
    files('divide.c', 'run.c', 'transfer.c'),
    dependencies: [weft_dep, mpi],
    link_args: version_script,
    install_rpath: '$ORIGIN',
    kwargs: library_options + shared_options,
  )
  weft_mpi_dep = declare_dependency(link_with: libweft_mpi, dependencies: [weft_dep, mpi])
  meson.override_dependency('weft-mpi', weft_mpi_dep)
endif
