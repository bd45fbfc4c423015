# The other tests in this folder build and install outside the checkout, and run under pytest.
test(
  'struct_sizes',
  executable('install_struct_sizes', 'test_struct_sizes.c', dependencies: support_dep),
  suite: ['library', 'install'],
  env: test_environment,
)
