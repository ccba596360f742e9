io_sources = files('convert.c', 'draft.c', 'image.c', 'jpeg.c', 'npy.c', 'picture.c', 'png.c', 'signals.c')
compiler_dependencies += [dependency('libpng', include_type: 'system'), dependency('libjpeg')]
