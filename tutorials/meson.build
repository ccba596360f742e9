# Each tutorial checks its own results, and so is a test. README.md is their index.
tutorials = [
  '01_basics',
]

foreach name : tutorials
  program = executable(name, name + '.c', dependencies: [weft_dep, libm])
  test('tutorial-' + name, program, suite: 'tutorials', timeout: 120, workdir: meson.current_build_dir())
endforeach
