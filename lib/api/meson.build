compiler_sources += files('api.c')
