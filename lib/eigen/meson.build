sources += files(
  'arpack.c',
  'chebyshev.c',
  'dense.c',
  'eigen.c',
  'elimination.c',
  'laplacian.c',
  'lobpcg.c',
  'multigrid.c',
  'polish.c',
  'ritz.c',
  'subspace.c',
  'symmetric.c',
)
