shared_module('probes', 'probes.c', dependencies: clustr_dep)
