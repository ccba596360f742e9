# One executable for each Criterion file: 'ir/range' is test/ir/range.c, built as test/ir-range.
criterion_tests = [
  'arithmetic/divide',
  'arithmetic/elementary',
  'arithmetic/integers',
  'arithmetic/relax',
  'arithmetic/spell',
  'driver/cache',
  'driver/growth',
  'driver/interface',
  'driver/stack',
  'io/files',
  'ir/fold',
  'ir/interval',
  'ir/simplify',
  'ir/verify',
  'lang/algorithm',
  'lang/c_api',
  'lang/directives',
  'lang/mistakes',
  'lang/text',
  'lang/trees',
  'pipelines/async',
  'pipelines/buffers',
  'pipelines/calls',
  'pipelines/growth',
  'pipelines/lifetimes',
  'pipelines/refusals',
  'pipelines/rewrites',
  'pipelines/sameness',
  'pipelines/windows',
  'pipelines/work',
  'reference/dependence',
  'reference/evaluate',
  'reference/rfactor',
  'runtime/buffers',
  'runtime/calls',
  'runtime/cpus',
  'runtime/memory',
  'support/attempts',
  'targets/accesses',
  'targets/c',
  'targets/instructions',
  'targets/names',
  'targets/opencl',
  'targets/operations',
  'targets/ptx',
  'targets/statements',
]

# Plain programs that print TAP. They also run under ThreadSanitizer, which Criterion cannot.
thread_tests = [
  'runtime/pipelines',
  'runtime/threads',
]

add_test_setup(
  'usual',
  env: {
    # Tests leave the user's cache alone.
    'WEFT_CACHE_DIR': meson.current_build_dir() / 'cache',
    'LSAN_OPTIONS': 'suppressions=@0@:print_suppressions=0'.format(meson.current_source_dir() / 'leaks.txt'),
  },
  is_default: not meson.is_subproject(),
)

subdir('libcuda')

# Code that several tests share. A test links only the files that it uses.
helper_sources = files(
  'arithmetic/probe.c',
  'ir/algebra.c',
  'lang/likeness.c',
  'pipelines/rig.c',
  'reference/reference.c',
  'targets/lab.c',
  'targets/printed.c',
)

helpers = declare_dependency(
  include_directories: include_directories('.'),
  link_with: helper_sources.length() == 0 ? [] : static_library(
    'helpers',
    helper_sources,
    c_args: '-DLIBCUDA_STANDIN="@0@"'.format(libcuda_standin.full_path()),
    dependencies: [weft_internal_dep.partial_dependency(compile_args: true, includes: true), criterion],
  ),
  dependencies: [weft_internal_dep, criterion],
)

foreach topic : criterion_tests
  name = topic.replace('/', '-')
  test(name, executable(name, topic + '.c', dependencies: helpers), args: '--tap=-', protocol: 'tap', timeout: 600,
       depends: libcuda_standin)
endforeach

wrapped = []
foreach name : ['malloc', 'calloc', 'realloc', 'aligned_alloc', 'strdup', 'strndup', 'arena_alloc', 'arena_copy']
  wrapped += '-Wl,--wrap=' + name
endforeach
test('driver-allocation', executable('driver-allocation', 'driver/allocation.c', dependencies: helpers, link_args: wrapped),
     args: '--tap=-', protocol: 'tap', timeout: 600)

# It forks, sets limits and counts malloc's bytes, none of which suits a sanitizer.
if get_option('b_sanitize') == 'none'
  plugin = shared_module('driver-plugin', 'driver/plugin.c', dependencies: weft_dep)
  test('driver-process', executable('driver-process', 'driver/process.c', include_directories: '.',
                                    dependencies: [weft_dep, threads]),
       protocol: 'tap', timeout: 600)
  test('driver-reloading', executable('driver-reloading', 'driver/reloading.c', include_directories: '.'),
       args: plugin, protocol: 'tap')
endif

thread_programs = []
foreach topic : thread_tests
  name = topic.replace('/', '-')
  program = executable(name, topic + '.c', dependencies: weft_internal_dep)
  test(name, program, protocol: 'tap', suite: 'threads', timeout: 600)
  thread_programs += program
endforeach
alias_target('thread-tests', thread_programs)

# These need NumPy.
python = find_program('python3')
script_options = {'protocol': 'tap', 'timeout': 900, 'workdir': meson.current_source_dir()}
test('tool', python, args: ['-B', 'tool.py', weft_tool.full_path(), sharpen.full_path()], depends: [weft_tool, sharpen],
     kwargs: script_options)

test('structure', python, args: ['-B', 'structure.py', meson.global_build_root()], depends: [libweft, libweft_generator],
     kwargs: script_options)

test('gallery', python, args: ['-B', 'gallery.py', weft_tool.full_path(), meson.project_build_root() / 'apps/gallery'],
     depends: [weft_tool, gallery], kwargs: script_options)

foreach name, words : {
  'core': ['core', '--target', 'host-verify'],
  'reductions': ['reductions', '--target', 'host-verify'],
  'storage': ['storage', '--target', 'host-verify'],
  'mistakes': ['pitfalls', 'refusals', '--target', 'host-verify'],
  'interp': ['core', 'reductions', 'storage', 'pitfalls', '--target', 'interp', '--no-refusals'],
  'c': ['core/half_floats.weft', 'core/odd_lanes.weft', 'core/params.weft', 'reductions/atomic_histogram.weft',
        'storage/async_fold.weft', 'storage/memoize.weft', '--ahead', 'c', '--cc', 'cc -O2 -Wall -Wextra -Werror'],
}
  test('conformance-' + name, python, args: ['-B', '-m', 'conformance', weft_tool.full_path(), words],
       depends: weft_tool, priority: 1, kwargs: script_options)
endforeach

subdir('passes')
subdir('aot')
subdir('fuzz')
subdir('gpu')
subdir('gradient')
subdir('fields')
subdir('autoschedule')
subdir('inspect')
subdir('tiles')
