sources += files(
  'assemble.c',
  'coarsen.c',
  'components.c',
  'from_edges.c',
  'graph.c',
  'handle.c',
  'ids.c',
  'matrix.c',
  'place.c',
  'rearrange.c',
  'route.c',
)
