# A static link of ARPACK pulls in libgfortran, which needs libquadmath, and no dependency's .pc file
# says so. Our flags come before theirs, so the symbol has to be asked for ahead of its use.
private_libraries = ['-pthread', '-lm']
if cc.find_library('quadmath', required: false).found()
  private_libraries += ['-Wl,--undefined=quadmath_snprintf', '-lquadmath']
endif

configure_file(
  input: 'clustr.pc.in',
  output: 'clustr.pc',
  configuration: {
    'prefix': get_option('prefix'),
    'libdir': get_option('libdir'),
    'includedir': get_option('includedir'),
    'private_libraries': ' '.join(private_libraries),
    'version': meson.project_version(),
  },
  install_dir: get_option('libdir') / 'pkgconfig',
)
