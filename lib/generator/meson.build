generator_sources = files('generator.c', 'main.c', 'options.c')
