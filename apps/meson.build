sharpen = executable('sharpen', 'sharpen.c', 'sample.c', dependencies: [weft_dep, libm])
