sources += files('arena.c', 'error.c', 'isa.c', 'sized.c', 'sort.c', 'version.c')
