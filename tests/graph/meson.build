programs += ['build', 'spread']
helpers += files('samples.c')
