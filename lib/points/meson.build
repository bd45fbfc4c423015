sources += files(
  'cloud.c',
  'distinct.c',
  'finder.c',
  'kd_order.c',
  'kd_tree.c',
  'method.c',
  'neighbours.c',
  'panels.c',
  'pivot_order.c',
  'tile_finder.c',
  'tree_finder.c',
  'view.c',
)
