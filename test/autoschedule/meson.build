autoschedule_options = {'suite': 'autoschedule', 'timeout': 900}

foreach topic : ['choices', 'interface', 'replay', 'tuning']
  name = 'autoschedule-' + topic
  program = executable(name, topic + '.c', 'chosen.c', dependencies: helpers)
  test(name, program, args: '--tap=-', protocol: 'tap', kwargs: autoschedule_options)
endforeach

generator = executable('autoschedule-generator', 'generator.c', dependencies: weft_generator_dep)
test('autoschedule-tool', python, args: ['-B', '-m', 'autoschedule.tool', weft_tool.full_path(), generator.full_path()],
     depends: [weft_tool, generator], suite: 'autoschedule', kwargs: script_options)

fuzz_words = ['--auto', '--failures=3', '--seconds=120']
test('autoschedule-fuzz', fuzz, args: [fuzz_words, '--count=25', '--target=host-verify-unoptimized'],
     kwargs: autoschedule_options)
test('autoschedule-fuzz-gpu', on, depends: libcuda_standin, kwargs: autoschedule_options,
     args: [devices['stand-in'], fuzz, fuzz_words, '--seed=26', '--count=6', '--target=cuda-verify-unoptimized'])

program = executable('20_automatic_schedules', '../../tutorials/20_automatic_schedules.c', dependencies: weft_dep)
test('tutorial-20_automatic_schedules', program, suite: ['autoschedule', 'tutorials'], timeout: 120)
