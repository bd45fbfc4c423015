kernel_sources += files('rows.c')
double_kernel_sources += files('dense.c')
integer_kernel_sources += files('filter.c')
