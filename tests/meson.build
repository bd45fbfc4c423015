# Tests that need public data sets look for them here, and skip themselves without.
test_data = meson.project_source_root() / '..' / 'shared' / 'data'
test_environment = {'CLUSTR_TEST_DATA': test_data, 'OPENBLAS_NUM_THREADS': '1'}

support_dependencies = [cmocka, dependency('jansson', required: get_option('tests')), clustr_internal_dep]
support_dep = declare_dependency(
  link_with: static_library(
    'support',
    files(
      'support/contexts.c', 'support/data.c', 'support/faults.c', 'support/ranks.c',
      'support/tables.c',
    ),
    dependencies: support_dependencies,
  ),
  include_directories: include_directories('.'),
  dependencies: support_dependencies,
)

# These are about arithmetic and results rather than threads, so the slow TSan run leaves them out.
numerical = [
  'eigen_solvers', 'kmeans_exact', 'kmeans_kernels', 'kmeans_quality', 'spectral_cuts',
  'spectral_dense', 'spectral_faults',
]

# A folder lists its cmocka programs in `programs`, and what they share in `helpers`.
foreach folder : [
  'base', 'exec', 'points', 'graph', 'eigen', 'mst', 'kmeans', 'dendrogram', 'spectral',
  'differential',
]
  programs = []
  helpers = []
  subdir(folder)
  foreach name : programs
    program = executable(
      folder + '_' + name,
      [folder / 'test_' + name + '.c', helpers],
      dependencies: support_dep,
    )
    suites = ['library', folder] + (folder + '_' + name in numerical ? ['numerical'] : [])
    test(name, program, suite: suites, env: test_environment, timeout: 300)
  endforeach
endforeach
subdir('promises')

# A folder adds libFuzzer targets as `name: {'sources': ..., 'dependencies': ...}`. Optional are
# 'seeds', folders of inputs to start from; 'runs', for the short run; and 'arguments'.
fuzz_targets = {}
subdir('fuzz')
subdir('cli')
subdir('mpi')
subdir('install')

foreach name, target : get_option('fuzz') ? fuzz_targets : {}
  found = meson.project_build_root() / 'fuzz' / name
  test(
    name,
    executable(
      'fuzz_' + name,
      target['sources'],
      dependencies: target['dependencies'],
      link_args: '-fsanitize=fuzzer',
    ),
    args: [
      ['-seed=1', '-runs=@0@'.format(target.get('runs', 2000)), '-verbosity=0'],
      '-error_exitcode=1', # its default, 77, means to meson that the test was skipped
      ['-create_missing_dirs=1', '-print_final_stats=1', '-artifact_prefix=' + found + '-'],
      target.get('arguments', []),
      found,
      target.get('seeds', []),
    ],
    suite: 'fuzz',
    env: test_environment + {'CMOCKA_TEST_ABORT': '1'},
    timeout: 300,
  )
endforeach
