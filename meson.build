project(
  'libclustr',
  'c',
  version: '1.0.0',
  license: 'BSD-3-Clause',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'optimization=3', 'debug=true', 'warning_level=2'],
)

cc = meson.get_compiler('c')
if cc.sizeof('void *') != 8
  error('libclustr needs a 64-bit target')
endif

add_project_arguments(
  '-D_GNU_SOURCE',
  cc.get_supported_arguments('-Wshadow', '-Wvla', '-Wmissing-prototypes', '-Wstrict-prototypes'),
  language: 'c',
)

sanitized = get_option('fuzz') or get_option('b_sanitize') != 'none'
if sanitized or get_option('b_coverage')
  # Kernels that are instrumented take ten times as long to compile if inlining is forced.
  add_project_arguments('-Dalways_inline=unused', language: 'c')
endif

if get_option('fuzz')
  if cc.get_id() != 'clang'
    error('-Dfuzz=true needs Clang: set CC=clang')
  endif
  sanitizers = '-fsanitize=fuzzer-no-link,address,undefined'
  # Tracing comparisons would make the kernels, and so the other tests, several times slower.
  add_project_arguments(
    sanitizers,
    '-fno-sanitize-recover=all',
    '-fno-sanitize-coverage=trace-cmp,stack-depth',
    language: 'c',
  )
  # A shared library finds the sanitizers' functions in the program that loads it.
  add_project_link_arguments(sanitizers, '-Wl,-z,undefs', language: 'c')
endif

subdir('include')
subdir('lib')
subdir('pkgconfig')

# A project that embeds this one gets the libraries alone, unless it asks for more.
embedded = meson.is_subproject()
if get_option('cli').disable_auto_if(embedded).allowed()
  subdir('cli')
endif
if get_option('examples') and not embedded
  subdir('examples')
endif
if get_option('python')
  subdir('bindings/python')
endif

tests = get_option('tests').disable_auto_if(embedded)
cmocka = dependency('cmocka', required: tests)
if cmocka.found() and dependency('jansson', required: tests).found()
  subdir('tests')
endif
if get_option('bench')
  subdir('bench')
endif
