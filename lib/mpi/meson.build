# An MPI that pkg-config knows can be named in clustr-mpi.pc; with another, users compile by mpicc.
mpi_requirement = ''
mpi_chosen = get_option('mpi_package') != ''
mpi_packages = mpi_chosen ? [get_option('mpi_package')] : ['ompi-c', 'mpich']
foreach package : get_option('mpi').disabled() ? [] : mpi_packages
  mpi = dependency(package, method: 'pkg-config', required: mpi_chosen)
  if mpi.found()
    mpi_requirement = ', ' + package
    break
  endif
endforeach
if mpi_requirement == ''
  mpi = dependency('mpi', language: 'c', required: get_option('mpi'))
endif
if not mpi.found()
  subdir_done()
endif

mpi_sources = files('channel.c', 'context.c')

libclustr_mpi = both_libraries(
  'clustr-mpi',
  mpi_sources,
  dependencies: [clustr_dep, mpi],
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,--version-script=' + version_script,
  link_depends: version_script,
  version: '1.0.0',
  soversion: '1',
  install_rpath: '$ORIGIN',
  install: true,
)

clustr_mpi_dep = declare_dependency(link_with: libclustr_mpi, dependencies: [clustr_dep, mpi])
meson.override_dependency('clustr-mpi', clustr_mpi_dep)

install_headers(meson.project_source_root() / 'include/clustr/mpi.h', subdir: 'clustr')

configure_file(
  input: meson.project_source_root() / 'pkgconfig/clustr-mpi.pc.in',
  output: 'clustr-mpi.pc',
  configuration: {
    'prefix': get_option('prefix'),
    'libdir': get_option('libdir'),
    'includedir': get_option('includedir'),
    'version': meson.project_version(),
    'mpi_requirement': mpi_requirement,
  },
  install_dir: get_option('libdir') / 'pkgconfig',
)
