sources += files(
  'arpack.c',
  'chebyshev.c',
  'dense.c',
  'eigen.c',
  'laplacian.c',
  'lobpcg.c',
  'multigrid.c',
  'ritz.c',
  'subspace.c',
)
