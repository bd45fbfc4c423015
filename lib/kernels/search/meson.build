kernel_sources += files('line.c', 'tile.c', 'walk.c')
