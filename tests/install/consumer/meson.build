project('consumer', 'c')

executable('main', 'main.c', dependencies: dependency('clustr', fallback: 'libclustr'))
