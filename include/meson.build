public_includes = include_directories('.')

public_headers = files(
  'clustr/base.h',
  'clustr/clustr.h',
  'clustr/context.h',
  'clustr/data.h',
  'clustr/executor.h',
  'clustr/graph.h',
  'clustr/kmeans.h',
  'clustr/linkage.h',
  'clustr/mst.h',
  'clustr/score.h',
  'clustr/spectral.h',
)
install_headers(public_headers, subdir: 'clustr')
