programs = ['exact']
helpers = files('oracle.c')
