sources += files('cut.c', 'layout.c', 'linkage.c', 'merges.c', 'newick.c')
