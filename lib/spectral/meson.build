sources += files(
  'affinity.c',
  'dense.c',
  'directions.c',
  'embed.c',
  'exchange.c',
  'moves.c',
  'ncut.c',
  'points.c',
  'refine.c',
  'round.c',
  'spectral.c',
  'threshold.c',
)
