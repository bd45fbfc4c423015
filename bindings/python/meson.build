# The wheel: the package, with the libraries inside it. pyproject.toml installs this tag alone.
package = import('python').find_installation().get_install_dir(pure: false) / 'clustr'

install_subdir(
  'clustr',
  strip_directory: true,
  exclude_directories: '__pycache__',
  install_dir: package,
  install_tag: 'python-runtime',
)

bundled = {'libclustr.so.1': libclustr.get_shared_lib()}
if is_variable('libclustr_mpi')
  bundled += {'libclustr-mpi.so.1': libclustr_mpi.get_shared_lib()}
endif
foreach soname, library : bundled
  custom_target(
    input: library,
    output: soname,
    command: ['cp', '@INPUT@', '@OUTPUT@'],
    install: true,
    install_dir: package,
    install_tag: 'python-runtime',
  )
endforeach
