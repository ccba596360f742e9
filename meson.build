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

header_version = []
foreach part : ['MAJOR', 'MINOR', 'PATCH']
  header_version += cc.get_define('WF_VERSION_' + part, prefix: '#include <weft/base.h>',
                                  include_directories: public_includes)
endforeach
assert('.'.join(header_version) == meson.project_version(), 'include/weft/base.h has another version than meson.build')

# Raise the soversion, and the numbers in symbols.map, when programs that are already linked would break.
shared_options = {'soversion': 1, 'link_depends': files('packaging/symbols.map'), 'install': true}
version_script = '-Wl,--version-script=' + (meson.current_source_dir() / 'packaging/symbols.map')

subdir('lib/runtime')
library_options = {'include_directories': private_includes, 'gnu_symbol_visibility': 'hidden'}

libweft_runtime = both_libraries(
  'weft-runtime',
  runtime_sources,
  dependencies: threads,
  # The runtime's calls to its own exports are much of what a small pipeline's call costs.
  c_args: '-fno-semantic-interposition',
  link_args: ['-Wl,-Bsymbolic-functions', version_script],
  kwargs: library_options + shared_options,
)

weft_runtime_dep = declare_dependency(
  include_directories: public_includes,
  link_with: libweft_runtime.get_shared_lib(),
  dependencies: libm,
)
meson.override_dependency('weft-runtime', weft_runtime_dep)
install_subdir('include/weft', install_dir: get_option('includedir'))

has_compiler = get_option('compiler')
if not has_compiler
  subdir('packaging')
  subdir_done()
endif

# Meson's own LLVM dependency needs C++ and finds only the system's default version.
wanted_llvm = get_option('llvm_config')
llvm_config = find_program(wanted_llvm != '' ? [wanted_llvm] : ['llvm-config-22', 'llvm-config-19'], version: '>=19')
llvm_static = get_option('llvm_static')
llvm_libraries = run_command(
  llvm_config, llvm_static ? '--link-static' : '--link-shared', '--ldflags', '--libs', '--system-libs',
  'x86', 'aarch64', 'nvptx', 'orcjit', 'passes',
  check: true,
).stdout().split()
llvm = declare_dependency(
  compile_args: '-isystem' + run_command(llvm_config, '--includedir', check: true).stdout().strip(),
  # An exported copy of LLVM would clash with the one inside an OpenCL driver.
  link_args: llvm_libraries + (llvm_static ? ['-lstdc++', '-Wl,--exclude-libs,ALL'] : []),
)

compiler_sources = []
compiler_dependencies = [libm, threads, llvm, dependency('libffi')]
subdir('lib/support')
subdir('lib/ir')
subdir('lib/lang')
subdir('lib/reference')
subdir('lib/text')
subdir('lowering')
subdir('targets')
subdir('lib/driver')
subdir('lib/gradient')
subdir('lib/api')
subdir('lib/fields')
subdir('lib/autoschedule')
subdir('lib/inspect')
subdir('lib/tiles')
subdir('lib/io')
subdir('lib/generator')

# Tests link this archive to reach what libweft hides.
libweft_internal = static_library(
  'weft-internal',
  compiler_sources + io_sources,
  dependencies: compiler_dependencies,
  kwargs: library_options,
)

libweft = shared_library(
  'weft',
  objects: libweft_internal.extract_all_objects(recursive: false),
  link_with: libweft_runtime.get_shared_lib(),
  dependencies: compiler_dependencies,
  # LLVM cannot give back what it has taken, so a plugin that is loaded again must find the same copy.
  link_args: ['-Wl,-z,nodelete', version_script],
  install_rpath: '$ORIGIN',
  kwargs: shared_options,
)

libweft_generator = static_library('weft-generator', generator_sources, install: true, kwargs: library_options)

weft_dep = declare_dependency(link_with: libweft, dependencies: weft_runtime_dep)
weft_generator_dep = declare_dependency(link_with: libweft_generator, dependencies: weft_dep)
weft_internal_dep = declare_dependency(
  include_directories: private_includes,
  link_with: [libweft_internal, libweft_runtime.get_static_lib()],
  dependencies: compiler_dependencies,
)
meson.override_dependency('weft', weft_dep)
meson.override_dependency('weft-generator', weft_generator_dep)

subdir('apps/weft')
weft_tool = executable(
  'weft',
  tool_sources,
  dependencies: weft_dep,
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)
meson.override_find_program('weft', weft_tool)
subdir('lib/mpi')
subdir('packaging')

if meson.is_subproject() and not get_option('tests').enabled()
  subdir_done()
endif
subdir('apps')

criterion = dependency('criterion', required: get_option('tests'))
if criterion.found()
  subdir('tutorials')
  subdir('test')
endif
