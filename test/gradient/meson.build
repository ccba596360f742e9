foreach topic, sources : {'interface': [], 'slopes': ['differences.c']}
  name = 'gradient-' + topic
  test(name, executable(name, topic + '.c', sources, dependencies: helpers), args: '--tap=-', protocol: 'tap',
       suite: 'gradient', timeout: 600)
endforeach

gradient_random = executable('gradient-random', 'random.c', 'generate.c', 'differences.c', dependencies: weft_internal_dep)
foreach name, words : {
  'gradient-random': ['1', '40', 'interp'],
  'gradient-random-compiled': ['41', '6', 'host-verify-unoptimized'],
}
  test(name, gradient_random, args: words, suite: 'gradient', timeout: 600)
endforeach
