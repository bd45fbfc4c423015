programs += ['elimination', 'kernels', 'rescue', 'solvers']
helpers += files('../graph/samples.c', 'oracle.c')
