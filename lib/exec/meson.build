sources += files('collective.c', 'context.c', 'cpus.c', 'parallel.c', 'pool.c')
