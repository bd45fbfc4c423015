executable('counts', 'counts.c', dependencies: support_dep)
