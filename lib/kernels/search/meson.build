kernel_sources += files('skim.c', 'tile.c', 'walk.c')
