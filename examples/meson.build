foreach name : ['linkage', 'kmeans', 'spectral']
  executable(name, name + '.c', dependencies: clustr_dep)
endforeach

if mpi.found()
  executable('mpi_kmeans', 'mpi_kmeans.c', dependencies: clustr_mpi_dep)
endif
