# Each test runs under `on`, which puts one device in sight. PoCL builds kernels slowly and Oclgrind runs them slowly,
# so unless -Dall_gpu_tests=true they get only a part.
on = find_program('on')
everything = get_option('all_gpu_tests')
devices = {'pocl': 'pocl', 'oclgrind': 'oclgrind', 'stand-in': 'stand-in=' + libcuda_standin_folder}
targets = {'pocl': 'opencl', 'oclgrind': 'opencl', 'stand-in': 'cuda'}
gpu_options = {'suite': 'gpu', 'timeout': 900}

foreach topic, places : {
  'arguments': ['pocl', 'oclgrind', 'stand-in'],
  'arithmetic': ['pocl', 'stand-in'],
  'barriers': ['pocl', 'stand-in'] + (everything ? ['oclgrind'] : []),
  'blocks': ['oclgrind', 'stand-in'] + (everything ? ['pocl'] : []),
  'buffers': ['pocl', 'oclgrind', 'stand-in'],
  'copies': ['pocl', 'oclgrind', 'stand-in'],
  'devices': ['pocl', 'oclgrind', 'stand-in'],
  'division': ['pocl', 'stand-in'],
  'launches': ['pocl', 'oclgrind'],
  'memories': ['pocl', 'oclgrind', 'stand-in'],
  'standin': ['stand-in'],
  'tensors': ['pocl', 'stand-in'],
}
  program = executable(
    topic,
    topic + '.c',
    dependencies: helpers,
    link_with: [frame_sums] + (topic == 'standin' ? [libcuda_standin] : []),
  )
  foreach place : places
    test(f'gpu-@topic@-@place@', on, args: [devices[place], program, '--tap=-'], depends: libcuda_standin,
         protocol: 'tap', kwargs: gpu_options)
  endforeach
endforeach

foreach place, cases : {
  'pocl': ['arithmetic', 'histogram', 'math', 'matmul', 'mixed_types_varied_gpu_shared', 'per_thread', 'shared_stencil'],
  'oclgrind': [
    'any_size', 'arithmetic', 'barrier_orders_heap', 'device_then_host', 'histogram', 'host_then_device', 'math',
    'matmul', 'per_thread', 'shared_stencil', 'tile',
  ],
  'stand-in': [],
}
  files = []
  foreach case : everything ? [] : cases
    files += f'gpu/@case@.weft'
  endforeach
  test('gpu-conformance-' + place, on, depends: [weft_tool, libcuda_standin], suite: 'gpu', priority: 1,
       args: [devices[place], python.full_path(), '-B', '-m', 'conformance', weft_tool.full_path(),
              files.length() > 0 ? files : 'gpu', '--target', targets[place] + '-verify'],
       kwargs: script_options)
endforeach

foreach place, count : {'oclgrind': 15, 'stand-in': 30}
  test('gpu-fuzz-' + place, on, depends: libcuda_standin, kwargs: gpu_options,
       args: [devices[place], fuzz, '--target', targets[place] + '-verify', '--failures=3', '--seconds=120',
              '--count=@0@'.format(everything ? 10 * count : count)])
endforeach
test('gpu-fuzz-pocl', on, kwargs: gpu_options,
     args: [devices['pocl'], fuzz, files('../fuzz/cases/barrier_in_branch.weft'), '--target=opencl-verify'])

foreach place : ['pocl', 'stand-in']
  test('gpu-tutorial-' + place, on, args: [devices[place], gpu_tutorial, targets[place]], depends: libcuda_standin,
       kwargs: gpu_options)
endforeach
test('gpu-frames', on, args: [devices['stand-in'], frames, 'cuda', '24', '1'], depends: libcuda_standin,
     kwargs: gpu_options)
test('gpu-gallery', on, depends: [weft_tool, gallery, libcuda_standin], suite: 'gpu', kwargs: script_options,
     args: [devices['stand-in'], python.full_path(), '-B', 'gallery.py', weft_tool.full_path(),
            meson.project_build_root() / 'apps/gallery'])
test('gpu-block-sizes', python, depends: weft_tool, suite: 'gpu', kwargs: script_options,
     args: ['-B', 'block_sizes.py', weft_tool.full_path()])

ptxas = find_program('ptxas', '/usr/local/cuda/bin/ptxas', required: false)
if ptxas.found()
  test('gpu-ptxas', python, depends: weft_tool, suite: 'gpu', kwargs: script_options,
       args: ['-B', 'assemble.py', weft_tool.full_path(), ptxas.full_path(), everything ? ['sm_75', 'sm_90'] : 'sm_75'])
endif
