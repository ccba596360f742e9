passes = executable(
  'passes',
  'passes.c',
  'reader.c',
  c_args: [
    '-DSOURCE_FOLDER="@0@"'.format(meson.current_source_dir()),
    '-DBUILD_FOLDER="@0@"'.format(meson.current_build_dir()),
  ],
  dependencies: helpers,
)
test('passes', passes, args: '--tap=-', protocol: 'tap', timeout: 600)
