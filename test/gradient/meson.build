gradient_options = {'suite': 'gradient', 'timeout': 600}

# Sanitizers triple the time, so there the long tests are built but not run.
runs_all = get_option('b_sanitize') == 'none'

foreach topic, sources : {
  'deblur': [deblur_sources, '../../apps/sample.c'],
  'interface': [],
  'slopes': ['differences.c'],
}
  name = 'gradient-' + topic
  program = executable(name, topic + '.c', sources, dependencies: helpers)
  if runs_all or topic == 'interface'
    test(name, program, args: '--tap=-', protocol: 'tap', kwargs: gradient_options)
  endif
endforeach

program = executable('gradient-random', 'random.c', 'generate.c', 'differences.c', dependencies: weft_internal_dep)
test('gradient-random', program, args: ['1', runs_all ? '30' : '4', 'interp'], kwargs: gradient_options)
if runs_all
  test('gradient-random-compiled', program, args: ['31', '3', 'host-verify-unoptimized'], kwargs: gradient_options)
endif

program = executable('19_gradients', '../../tutorials/19_gradients.c', dependencies: [weft_dep, libm])
test('tutorial-19_gradients', program, suite: ['gradient', 'tutorials'], timeout: 120)
