private_includes = include_directories('.')

# Contraction would make the bits of a result depend on the instruction set.
library_args = [
  '-ffp-contract=off',
  '-fno-math-errno',
  '-DCLUSTR_VERSION="@0@"'.format(meson.project_version()),
]

library_dependencies = [
  dependency('openblas'),
  dependency('lapacke'),
  dependency('arpack'),
  dependency('threads'),
  cc.find_library('m'),
]

sources = []
foreach layer : [
  ['base'],
  ['exec', 'kernels'],
  ['points', 'graph'],
  ['eigen', 'mst', 'kmeans'],
  ['dendrogram', 'spectral'],
]
  foreach folder : layer
    subdir(folder)
  endforeach
endforeach

version_script = meson.current_source_dir() / 'clustr.map'

libclustr = both_libraries(
  'clustr',
  sources,
  objects: kernel_objects,
  c_args: library_args,
  include_directories: [public_includes, private_includes],
  dependencies: library_dependencies,
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,--version-script=' + version_script,
  link_depends: version_script,
  version: '1.0.0',
  soversion: '1',
  install: true,
)

clustr_dep = declare_dependency(link_with: libclustr, include_directories: public_includes)
meson.override_dependency('clustr', clustr_dep)

# For tests, which also reach what the shared library hides.
clustr_internal_dep = declare_dependency(
  link_with: libclustr.get_static_lib(),
  compile_args: '-ffp-contract=off',
  include_directories: [public_includes, private_includes],
  dependencies: library_dependencies,
)

subdir('mpi')
