compiler_sources += files(
  'lexer.c', 'parser.c', 'printer.c', 'source.c', 'to_text.c',
)
