foreach topic : ['profile', 'trace']
  name = 'inspect-' + topic
  test(name, executable(name, topic + '.c', dependencies: helpers), args: '--tap=-', protocol: 'tap', timeout: 600)
endforeach

# As a package, this folder would hide Python's own `inspect`.
inspect_options = script_options + {'env': {'PYTHONPATH': meson.current_source_dir() / '..'}}
if giflib.found()
  test('inspect-animation', python, args: ['-B', files('animation.py'), weft_tool.full_path(), animate.full_path()],
       depends: [weft_tool, animate], kwargs: inspect_options)
endif

# Chromium, gdb and the C compiler would only slow a build with sanitizers.
is_plain = get_option('b_sanitize') == 'none'
test('inspect-page', python, args: ['-B', files('page.py'), weft_tool.full_path(), is_plain ? ['chromium'] : []],
     depends: weft_tool, kwargs: inspect_options)
if is_plain
  foreach topic : ['debuggers', 'profiler']
    test('inspect-' + topic, python, args: ['-B', files(topic + '.py'), weft_tool.full_path()], depends: weft_tool,
         kwargs: inspect_options)
  endforeach
endif

foreach name : ['21_profiling']
  program = executable(name, '../../tutorials' / name + '.c', dependencies: weft_dep)
  test('tutorial-' + name, program, suite: 'tutorials', timeout: 120, workdir: meson.current_build_dir())
endforeach
