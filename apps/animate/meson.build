giflib = cc.find_library('gif', has_headers: 'gif_lib.h', required: false)
if giflib.found()
  animate = executable('animate', 'main.c', 'picture.c', 'play.c', 'trace.c', dependencies: [giflib, weft_dep])
endif
