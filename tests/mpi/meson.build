if not mpi.found()
  subdir_done()
endif

mpirun = find_program('mpirun', dirs: meson.current_source_dir())

# A rank whose assertion fails must end the job, or the others would wait for it.
mpi_environment = test_environment + {'CMOCKA_TEST_ABORT': '1'}

# The second build splits every message of over 200 bytes, as the real one does past INT_MAX.
foreach name, build : {
  'whole': {'arguments': [], 'ranks': [1, 2, 3, 5]},
  'split': {'arguments': ['-DMAX_MESSAGE_BYTES=200'], 'ranks': [3]},
}
  program = executable(
    'mpi_' + name,
    ['main.c', 'test_algorithms.c', 'test_channel.c', 'test_faults.c', mpi_sources],
    c_args: build['arguments'],
    dependencies: [support_dep, mpi],
  )
  foreach ranks : build['ranks']
    test(
      '@0@ messages on @1@ ranks'.format(name, ranks),
      mpirun,
      args: ['-n', ranks.to_string(), program],
      suite: 'mpi',
      env: mpi_environment,
      is_parallel: false,
      timeout: 600,
    )
  endforeach
endforeach
