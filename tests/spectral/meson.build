programs += ['cases', 'cuts', 'faults', 'points', 'ranks']
helpers += files('../graph/samples.c', '../eigen/oracle.c')
