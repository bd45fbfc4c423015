libcsv = cc.find_library('csv', has_headers: 'csv.h', required: get_option('cli'))
zlib = dependency('zlib', required: get_option('cli'))
if not libcsv.found() or not zlib.found()
  subdir_done()
endif

command_dependencies = [
  clustr_dep,
  libcsv,
  zlib,
  dependency('iconv'),
  dependency('openblas'),
  dependency('threads'),
  cc.find_library('m'),
]

# All but the choice between one process and MPI.
command_library = static_library(
  'command',
  files(
    'base/buffer.c', 'base/fail.c', 'base/pipeline.c', 'base/text.c',
    'read/array.c', 'read/body.c', 'read/columns.c', 'read/doubts.c', 'read/files.c',
    'read/input.c', 'read/layout.c', 'read/npy.c', 'read/number.c', 'read/plain.c',
    'read/records.c', 'read/rows.c', 'read/sample.c', 'read/scan.c', 'read/source.c',
    'read/sparse.c', 'read/square.c', 'read/survey.c',
    'write/file.c', 'write/number.c', 'write/summary.c', 'write/table.c', 'write/terminal.c',
    'write/text.c',
    'plot/dendrogram.c', 'plot/principal.c', 'plot/scatter.c', 'plot/svg.c',
    'ranks/share.c',
    'job.c', 'kmeans.c', 'linkage.c', 'main.c', 'options.c', 'scores.c', 'spectral.c',
    'specs.c', 'standardize.c',
  ),
  dependencies: command_dependencies,
)

programs = {'clustr': ['ranks/single.c', []]}
if mpi.found()
  programs += {'clustr-mpi': ['ranks/mpi.c', clustr_mpi_dep]}
endif
foreach name, ranks : programs
  executable(
    name,
    ranks[0],
    link_whole: command_library,
    dependencies: [command_dependencies, ranks[1]],
    install_rpath: get_option('prefix') / get_option('libdir'),
    install: true,
  )
endforeach

if get_option('bench')
  shared_library(
    'probe',
    'probe.c',
    'ranks/single.c',
    link_with: command_library,
    dependencies: command_dependencies,
  )
endif

install_man('clustr.1')
