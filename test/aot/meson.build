generators = executable('generators', 'generators.c', dependencies: weft_generator_dep)

# The same calls go to static libraries from LLVM, and to C that this build's compiler compiles.
extra_words = {'scalars': [], 'stencil': [], 'foreign': [], 'invert': ['--variants', 'packed_rgb,packed_rgba,in_place']}
headers = []
libraries = []
c_texts = []
foreach name, words : extra_words
  made = custom_target(
    output: [name + '.h', 'lib@0@.a'.format(name), name + '.c'],
    command: [generators, name, words, '--emit', 'header,library,c', '-o', '@OUTDIR@'],
  )
  headers += made[0]
  libraries += made[1]
  c_texts += made[2]
endforeach
foreach form, code : {'library': {'link_with': libraries}, 'c': {'sources': c_texts}}
  name = 'aot-calls-' + form
  program = executable(name, 'calls.c', headers, dependencies: [weft_runtime_dep, criterion], kwargs: code)
  test(name, program, args: '--tap=-', protocol: 'tap', timeout: 600)
endforeach

tool = weft_tool.full_path()
test('aot-files', python, args: ['-B', '-m', 'aot.files', tool, generators.full_path()],
     depends: [weft_tool, generators], kwargs: script_options)

# These put the runtime into programs that have no sanitizers.
if get_option('b_sanitize') == 'none'
  shared = libweft_runtime.get_shared_lib()
  static = libweft_runtime.get_static_lib()
  test('aot-dlpack', python, args: ['-B', '-m', 'aot.dlpack', shared.full_path()], depends: shared,
       kwargs: script_options)
  test('aot-programs', python, args: ['-B', '-m', 'aot.programs', tool, static.full_path()],
       depends: [weft_tool, static], kwargs: script_options)
  test('conformance-aarch64', find_program('emulate'), args: [tool, 'core', 'reductions', 'storage', 'pitfalls'],
       depends: weft_tool, priority: 2, kwargs: script_options)
endif
