foreach name, sources : {
  'trees': files('trees.c', 'dendrograms.c', '../mst/oracle.c'),
  'kmeans': files('kmeans.c', '../kmeans/oracle.c'),
  'graphs': files('graphs.c', '../graph/samples.c', '../eigen/oracle.c'),
  'context': files('context.c'),
}
  fuzz_targets += {
    name: {
      'sources': sources + files('input.c'),
      'dependencies': support_dep,
      'arguments': ['-max_len=600', '-len_control=0'],
    },
  }
endforeach
