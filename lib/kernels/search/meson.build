kernel_sources += files('line.c', 'tile.c')
double_kernel_sources += files('frontier.c', 'walk.c')
