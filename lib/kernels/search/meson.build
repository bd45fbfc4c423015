kernel_sources += files('tile.c', 'walk.c')
