fuzz = executable(
  'fuzz',
  files(
    'algorithm.c', 'case.c', 'expression.c', 'kernels.c', 'loops.c', 'main.c', 'memory.c', 'schedule.c', 'shrink.c',
    'trial.c',
  ),
  dependencies: weft_dep,
)

# Most of a case's time goes to LLVM's optimizer, so most go without it.
foreach name, words : {
  'fuzz': ['--count=60'],
  'fuzz-unoptimized': ['--seed=61', '--count=240', '--target=host-verify-unoptimized'],
}
  test(name, fuzz, args: [words, '--failures=3', '--seconds=120'], timeout: 1800, priority: 2)
endforeach

# Shrunk cases that have found faults.
foreach name : [
  'async_reader_starts_late',
  'async_shares_producer',
  'backward_stride',
  'bound_extent_in_window',
  'constraint_in_inlined_call',
  'constraint_in_rfactor',
  'constraint_in_sum',
  'constraint_in_wrapper',
  'constraint_on_pure_var',
  'empty_fused_output',
  'empty_predicate',
  'float_of_fused_coordinate',
  'fuse_in_nested_split',
  'fuse_of_varying_width',
  'gathers_share_offsets',
  'guard_inside_its_outer_loop',
  'guarded_fuse_of_fuse',
  'huge_product_in_address',
  'huge_wrapping_bounds',
  'nested_wrapping_bounds',
  'quotient_of_guarded_split',
  'registers_in_another_layout',
  'reordered_guard',
  'specialized_coordinate',
  'specialized_factor',
  'two_lane_gather',
  'wrapping_bounds_in_split',
]
  test('fuzz-' + name, fuzz, args: files('cases' / name + '.weft'))
endforeach
test(
  'fuzz-select_of_last_float', fuzz,
  args: [files('cases/select_of_last_float.weft'), '--target=host-verify-unoptimized'],
)
