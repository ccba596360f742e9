deblur_sources = files('descent.c')
executable('deblur', 'main.c', deblur_sources, dependencies: [weft_dep, libm])
