programs += ['kernels', 'solvers']
helpers += files('../graph/samples.c', 'oracle.c')
