sources += files('cophenetic.c', 'cut.c', 'layout.c', 'linkage.c', 'merges.c', 'newick.c')
