gallery_main = static_library(
  'gallery',
  'main.c',
  'pictures.c',
  c_args: '-DPIPELINE_FOLDER="@0@"'.format(meson.project_source_root() / 'apps/pipelines'),
  dependencies: weft_dep.partial_dependency(includes: true),
)

gallery = []
foreach name : [
  'bilateral_grid', 'blur', 'camera', 'composite', 'conv_layer', 'equalize', 'harris', 'iir_blur', 'local_laplacian',
  'matmul', 'nl_means', 'resize', 'stencil_chain', 'unsharp',
]
  gallery += executable(name, name + '.c', link_with: gallery_main, dependencies: [weft_dep, libm])
endforeach
alias_target('gallery', gallery)
