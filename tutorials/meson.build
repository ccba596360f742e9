# Each tutorial checks its own results, and so is a test. README.md is their index.
tutorials = [
  '01_basics',
  '02_pictures',
  '03_scheduling_one_stage',
  '04_scheduling_several_stages',
  '05_reductions',
  '06_tuples',
  '07_parallel_reductions',
  '08_wrappers_and_storage',
  '09_async_and_memoize',
  '10_your_own_c',
  '11_text',
  '12_debugging',
]

foreach name : tutorials
  program = executable(name, name + '.c', dependencies: [weft_dep, libm])
  test('tutorial-' + name, program, suite: 'tutorials', timeout: 120, workdir: meson.current_build_dir())
endforeach
