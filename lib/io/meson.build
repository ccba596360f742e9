io_sources = files(
  'convert.c',
  'draft.c',
  'exif.c',
  'image.c',
  'jpeg.c',
  'metadata.c',
  'npy.c',
  'picture.c',
  'png.c',
  'profile.c',
  'signals.c',
)
compiler_dependencies += [dependency('libpng', include_type: 'system'), dependency('libjpeg')]

lcms = dependency('lcms2', required: get_option('lcms'))
configure_file(output: 'config.h', configuration: {'WEFT_HAS_LCMS': lcms.found()})
compiler_dependencies += lcms
