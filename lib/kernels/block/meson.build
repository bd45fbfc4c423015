kernel_sources += files('block.c')
double_kernel_sources += files('entries.c', 'table.c')
