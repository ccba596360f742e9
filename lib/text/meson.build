compiler_sources += files(
  'evaluate.c', 'lexer.c', 'parser.c', 'printer.c', 'source.c', 'to_text.c',
)
