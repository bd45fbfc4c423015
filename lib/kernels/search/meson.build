kernel_sources += files('line.c', 'tile.c')
double_kernel_sources += files('frontier.c', 'pairs.c', 'walk.c')
