gradient_options = {'suite': 'gradient', 'timeout': 600}

foreach topic, sources : {
  'deblur': [deblur_sources, '../../apps/sample.c'],
  'interface': [],
  'slopes': ['differences.c'],
}
  name = 'gradient-' + topic
  program = executable(name, topic + '.c', sources, dependencies: helpers)
  test(name, program, args: '--tap=-', protocol: 'tap', kwargs: gradient_options)
endforeach

program = executable('gradient-random', 'random.c', 'generate.c', 'differences.c', dependencies: weft_internal_dep)
test('gradient-random', program, args: ['1', '30', 'interp'], kwargs: gradient_options)
test('gradient-random-compiled', program, args: ['31', '3', 'host-verify-unoptimized'], kwargs: gradient_options)

program = executable('19_gradients', '../../tutorials/19_gradients.c', dependencies: [weft_dep, libm])
test('tutorial-19_gradients', program, suite: ['gradient', 'tutorials'], timeout: 120)
