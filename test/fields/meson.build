fields_options = {'suite': 'fields', 'timeout': 900, 'depends': libcuda_standin}
fields_rig = static_library('fields-rig', 'rig.c', include_directories: '..', dependencies: [weft_dep, criterion])

fields_tests = {}
foreach topic, places : {
  'kernels': ['oclgrind', 'stand-in'],
  'layouts': ['oclgrind', 'stand-in'],
  'lifetimes': ['stand-in'],
  'optimizations': ['oclgrind', 'stand-in'],
  'slips': ['stand-in'],
  'tape': ['stand-in'],
}
  program = executable(topic, topic + '.c', include_directories: '..', link_with: fields_rig, dependencies: [weft_dep, criterion])
  fields_tests += {topic: program}
  test('fields-' + topic, program, args: '--tap=-', protocol: 'tap', kwargs: fields_options)
  foreach place : everything ? devices.keys() : places
    test(f'fields-@topic@-@place@', on, args: [devices[place], program, '--tap=-'], protocol: 'tap', kwargs: fields_options)
  endforeach
endforeach

# PoCL takes a second to build each task, so it gets just the three programs that fields must pass.
test('fields-pocl', on, protocol: 'tap', kwargs: fields_options,
     args: [devices['pocl'], fields_tests['optimizations'], '--tap=-', '--filter=*/@(twenty_one*|ten_loops*|a_tape*)'])

programs = executable('programs', 'model.c', 'programs.c', include_directories: '..', dependencies: weft_dep)
test('fields-programs', programs, args: ['1', '10'], kwargs: fields_options)
test('fields-programs-stand-in', on, args: [devices['stand-in'], programs, '101', '2', 'cuda-verify-unoptimized'], kwargs: fields_options)

if jansson.found()
  test('fields-apps', python, args: ['-B', '-m', 'fields.apps', microbench.full_path(), reaction.full_path()],
       depends: [microbench, reaction], suite: 'fields', kwargs: script_options)
endif
