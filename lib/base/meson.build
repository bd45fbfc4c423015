sources += files('arena.c', 'error.c', 'sized.c', 'sort.c', 'version.c')
