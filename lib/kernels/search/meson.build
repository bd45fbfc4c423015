kernel_sources += files('line.c', 'tile.c', 'walk.c')
double_kernel_sources += files('frontier.c')
