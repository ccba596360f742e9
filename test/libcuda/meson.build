# It does a device's work, so it is optimized and free of sanitizers in every build. It is never installed.
libcuda_standin = shared_library(
  'cuda',
  'access.c',
  'contexts.c',
  'execute.c',
  'handles.c',
  'memory.c',
  'modules.c',
  'operations.c',
  'parse.c',
  'streams.c',
  files(
    '../../lib/ir/node/type.c', '../../lib/support/address_space.c', '../../lib/support/arena.c',
    '../../lib/support/stack.c', '../../lib/support/vec.c', '../../lib/runtime/threads/stack.c',
  ),
  c_args: ['-O3', '-fno-sanitize=address,undefined', '-fno-math-errno'],
  dependencies: [libm, threads],
  include_directories: [private_includes, include_directories('..')],
  gnu_symbol_visibility: 'hidden',
  soversion: 1,
)

# For LD_LIBRARY_PATH.
libcuda_standin_folder = meson.current_build_dir()
