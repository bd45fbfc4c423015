# The command's other tests are pytest's.
if not is_variable('command_library')
  subdir_done()
endif

command_dep = declare_dependency(
  link_with: command_library,
  include_directories: include_directories('../../cli'),
  dependencies: command_dependencies,
  sources: files('fuzz/harness.c', '../../cli/ranks/single.c'),
)
folder = meson.current_source_dir() / 'fuzz'
foreach name, runs : {'files': 5000, 'numbers': 50000, 'options': 20000}
  fuzz_targets += {
    'cli_' + name: {
      'sources': files('fuzz' / name + '.c'),
      'dependencies': command_dep,
      'seeds': folder / 'seeds' / name,
      'runs': runs,
      'arguments': ['-max_len=1024', '-dict=' + folder / 'dictionary'],
    },
  }
endforeach
