test('tiles-memory', executable('tiles-memory', 'memory.c', dependencies: helpers), args: '--tap=-', protocol: 'tap',
     timeout: 600)

# These start many processes, which is slow with sanitizers, and Open MPI leaks.
if get_option('b_sanitize') == 'none'
  test('tiles-tool', python, args: ['-B', '-m', 'tiles.tiled', weft_tool.full_path()], depends: weft_tool,
       kwargs: script_options)
  if mpi.found()
    test('tiles-cluster', python, args: ['-B', '-m', 'tiles.cluster', weft_tool.full_path(), cluster.full_path()],
         depends: [weft_tool, cluster], kwargs: script_options)
  endif
endif

test('tutorial-22_large_images', executable('22_large_images', '../../tutorials/22_large_images.c', dependencies: weft_dep),
     suite: 'tutorials', timeout: 120, workdir: meson.current_build_dir())
