programs = ['cases', 'errors', 'exact', 'executors', 'kernels', 'quality', 'scores']
helpers = files('oracle.c')
