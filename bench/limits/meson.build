machine = static_library(
  'machine',
  'machine.c',
  c_args: cc.get_supported_arguments('-march=native', '-ffp-contract=fast'),
  dependencies: support_dep,
)
executable('limits', 'limits.c', link_with: machine, dependencies: support_dep)
