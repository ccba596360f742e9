if mpi.found()
  cluster = executable(
    'weft-cluster',
    'main.c',
    shared_tool_sources,
    dependencies: weft_mpi_dep,
    install: true,
    install_rpath: '$ORIGIN/..' / get_option('libdir'),
  )
endif
