compiler_sources += files('chain.c')
