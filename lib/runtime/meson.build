runtime_sources = files('base.c')
