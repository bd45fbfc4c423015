programs = ['kernels', 'neighbours']
helpers = files('../mst/oracle.c')
