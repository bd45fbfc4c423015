sources += files(
  'boruvka.c',
  'disc.c',
  'distances.c',
  'edges.c',
  'fetch.c',
  'mst.c',
  'part.c',
  'prim.c',
  'round.c',
  'solve.c',
  'sparse.c',
)
