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
# The numbers again, with the code for processors other than x86-64.
portable_dep = declare_dependency(
  compile_args: '-U__SSE2__',
  sources: files('../../cli/read/number.c'),
  dependencies: command_dep,
)

fuzz_folder = meson.current_source_dir() / 'fuzz'
foreach name, target : {
  'cli_files': ['files', command_dep, 5000],
  'cli_numbers': ['numbers', command_dep, 20000],
  'cli_numbers_portable': ['numbers', portable_dep, 10000],
  'cli_options': ['options', command_dep, 10000],
}
  fuzz_targets += {
    name: {
      'sources': files('fuzz' / target[0] + '.c'),
      'dependencies': target[1],
      'seeds': fuzz_folder / 'seeds' / target[0],
      'runs': target[2],
      'arguments': ['-max_len=1024', '-dict=' + fuzz_folder / 'dictionary'],
    },
  }
endforeach
