programs += ['elimination', 'kernels', 'rescue', 'solvers', 'symmetric']
helpers += files('../graph/samples.c', 'oracle.c')
