sources += files('dispatch.c')

kernel_sources = []
subdir('assign')
subdir('block')
subdir('search')

# dispatch.c asks the processor for these same features.
isa_flags = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma', '-mbmi', '-mbmi2']
  avx512 = avx2 + ['-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl']
  isa_flags += {'avx2': avx2, 'avx512': avx512}
elif host_machine.cpu_family() == 'aarch64'
  isa_flags += {'neon': []}
endif

kernel_objects = []
foreach isa, flags : isa_flags
  foreach bits : ['32', '64']
    build = static_library(
      'kernels_@0@_f@1@'.format(isa, bits),
      kernel_sources,
      c_args: library_args + flags + [
        '-DKERNEL_' + isa.to_upper(),
        '-DKERNEL_ISA=' + isa,
        '-DKERNEL_BITS=' + bits,
      ],
      include_directories: [public_includes, private_includes],
      implicit_include_directories: false,
      gnu_symbol_visibility: 'hidden',
      pic: true,
    )
    kernel_objects += build.extract_all_objects(recursive: false)
  endforeach
endforeach
