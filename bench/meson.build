shared_module('probes', 'probes.c', dependencies: clustr_dep)

# The counts over ranks made of threads use the tests' support library.
if is_variable('support_dep')
  subdir('ranks')
endif
