shared_module('probes', 'probes.c', dependencies: clustr_dep)

# These programs use the tests' support library.
if is_variable('support_dep')
  subdir('limits')
  subdir('ranks')
  executable('cancel', 'cancel.c', dependencies: support_dep)
endif
