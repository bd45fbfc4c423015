kernel_sources += files('block.c')
