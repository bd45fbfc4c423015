test(
  'every call is in the table',
  find_program('python3'),
  args: [files('complete.py', 'calls.c'), meson.project_source_root() / 'include' / 'clustr'],
  suite: 'promises',
)

if not get_option('b_coverage') # its counters are written to a file at exit
  test(
    'imports',
    find_program('python3'),
    args: [files('imports.py'), libclustr.get_shared_lib()],
    suite: 'promises',
  )
endif

calls = static_library('calls', 'calls.c', 'capture.c', 'inputs.c', dependencies: support_dep)

# Each program, and the functions that it stands in for.
wrapped = {'arguments': [], 'host': ['pthread_create'], 'arpack_lock': ['dsaupd_c']}
if get_option('b_sanitize') != 'thread' # under which even one executor takes a minute
  wrapped += {'faults': []}
endif
# Sanitizers reserve terabytes of addresses, and cannot run under a cap.
if not sanitized
  wrapped += {'memory_cap': []}
endif

foreach name, functions : wrapped
  link_args = []
  foreach function : functions
    link_args += '-Wl,--wrap=' + function
  endforeach
  program = executable(
    'promises_' + name,
    'test_' + name + '.c',
    link_with: calls,
    link_args: link_args,
    dependencies: support_dep,
  )
  test(
    name,
    program,
    # Under a sanitizer, all four executors would take minutes.
    args: name == 'faults' and sanitized ? 'on_our_threads' : [],
    suite: ['library', 'promises'],
    env: test_environment,
    timeout: 300,
  )
  if name in ['host', 'memory_cap'] and not sanitized
    test(
      name + ' with threads in OpenBLAS',
      program,
      suite: ['library', 'promises'],
      env: test_environment + {'OPENBLAS_NUM_THREADS': '2'},
      timeout: 300,
    )
  endif
endforeach

test(
  'unloading',
  executable(
    'promises_unloading',
    'test_unloading.c',
    include_directories: public_includes,
    dependencies: [cmocka, cc.find_library('dl', required: false)],
  ),
  args: libclustr.get_shared_lib(),
  suite: ['library', 'promises'],
  timeout: 300,
)
