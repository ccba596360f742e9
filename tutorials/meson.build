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
  '14_cross_compiling',
  '17_fields',
  '18_queue_and_tape',
]

foreach name : tutorials
  program = executable(name, name + '.c', dependencies: [weft_dep, libm])
  test('tutorial-' + name, program, suite: 'tutorials', timeout: 120, workdir: meson.current_build_dir())
endforeach

# These call code that was compiled ahead of time, and link only the runtime.
generate = executable('13_generators', '13_generators.c', dependencies: weft_generator_dep)
compile_swap = [weft_tool, 'compile', files('15_packed_rgb.weft')]
foreach name, commands : {
  '13_generators_use': {'box3': [generate, 'box', 'radius=1'], 'box5_u16': [generate, 'box', 'radius=2', 'type=u16']},
  '15_packed_rgb': {
    'swap_any': [compile_swap, '--variants', 'packed_rgb'],
    'swap_packed': [compile_swap, files('15_packed_rgb_only.weft')],
  },
}
  compiled = []
  foreach function, command : commands
    compiled += custom_target(
      output: [function + '.o', function + '.h'],
      command: [command, '--name', function, '-o', '@OUTDIR@'],
    )
  endforeach
  program = executable(name, name + '.c', compiled, dependencies: weft_runtime_dep)
  test('tutorial-' + name, program, suite: 'tutorials', timeout: 120)
endforeach

# test/gpu runs it, once for each kind of device.
gpu_tutorial = executable('16_gpu', '16_gpu.c', dependencies: weft_dep)
