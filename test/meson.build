# One executable for each Criterion file: 'ir/range' is test/ir/range.c, built as test/ir-range.
criterion_tests = [
]

# Code that several tests share. A test links only the files that it uses.
helper_sources = files(
)

helpers = declare_dependency(
  include_directories: include_directories('.'),
  link_with: helper_sources.length() == 0 ? [] : static_library(
    'helpers',
    helper_sources,
    dependencies: [weft_internal_dep.partial_dependency(compile_args: true, includes: true), criterion],
  ),
  dependencies: [weft_internal_dep, criterion],
)

foreach topic : criterion_tests
  name = topic.replace('/', '-')
  test(name, executable(name, topic + '.c', dependencies: helpers), args: '--tap=-', protocol: 'tap', timeout: 600)
endforeach
