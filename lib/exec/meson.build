sources += files(
  'buckets.c',
  'collective.c',
  'context.c',
  'cpus.c',
  'pages.c',
  'parallel.c',
  'pool.c',
  'sort.c',
)
