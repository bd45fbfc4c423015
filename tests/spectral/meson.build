programs += ['cases', 'cuts', 'dense', 'faults', 'points', 'ranks']
helpers += files('../graph/samples.c', '../eigen/oracle.c')
