runtime_sources = files(
  'base.c',
  'buffer/boxes.c', 'buffer/buffer.c', 'buffer/copy.c', 'buffer/dlpack.c', 'buffer/layout.c', 'buffer/metadata.c',
  'buffer/mirror.c',
  'call/arguments.c', 'call/call.c', 'call/extern.c', 'call/parameters.c', 'call/run.c', 'call/variants.c',
  'device/buffer.c', 'device/calls.c', 'device/choice.c', 'device/device.c', 'device/modules.c', 'device/pool.c',
  'device/transfer.c',
  'device/cuda/cuda.c',
  'device/opencl/opencl.c',
  'memory/allocate.c', 'memory/block.c', 'memory/memo.c', 'memory/pool.c',
  'observe/message.c', 'observe/profile_recording.c', 'observe/profile_sampler.c', 'observe/profile_text.c',
  'observe/profile_totals.c', 'observe/trace.c',
  'threads/async.c', 'threads/cpus.c', 'threads/lock.c', 'threads/parallel.c', 'threads/stack.c', 'threads/sync.c',
)
