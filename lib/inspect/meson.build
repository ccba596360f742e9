compiler_sources += files('bounds.c', 'graph.c', 'html.c', 'page.c', 'sizes.c')
