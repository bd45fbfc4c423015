sources += files('dispatch.c')

# Built in both precisions; in float64 alone; and in float32 alone, also for VNNI. See dispatch.h.
kernel_sources = []
double_kernel_sources = []
integer_kernel_sources = []
subdir('assign')
subdir('block')
subdir('search')

# base/isa.c asks the processor for these same features.
isa_flags = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mbmi', '-mbmi2']
  avx512 = avx2 + ['-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl']
  isa_flags += {'avx2': avx2, 'avx512': avx512}
elif host_machine.cpu_family() == 'aarch64'
  isa_flags += {'neon': []}
endif

builds = []
foreach isa, flags : isa_flags
  flags += '-DKERNEL_' + isa.to_upper()
  builds += [
    [isa, '32', flags, kernel_sources + integer_kernel_sources],
    [isa, '64', flags, kernel_sources + double_kernel_sources],
  ]
  if isa == 'avx512'
    flags += ['-mavx512vnni', '-DKERNEL_AVX512VNNI']
    builds += [['avx512vnni', '32', flags, integer_kernel_sources]]
  endif
endforeach

kernel_objects = []
foreach build : builds
  kernel_objects += static_library(
    'kernels_@0@_f@1@'.format(build[0], build[1]),
    build[3],
    c_args: library_args + build[2] + ['-DKERNEL_ISA=' + build[0], '-DKERNEL_BITS=' + build[1]],
    include_directories: [public_includes, private_includes],
    implicit_include_directories: false,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ).extract_all_objects(recursive: false)
endforeach
