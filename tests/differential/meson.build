programs = ['differential']
helpers = files('cases.c', 'centres.c', 'trees.c', '../kmeans/oracle.c', '../mst/oracle.c')
