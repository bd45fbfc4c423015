programs = ['distances', 'exact', 'points', 'ranks', 'reference']
helpers = files('oracle.c')
