# Linked into the host's library, and into the emulator, which runs it for the card's.
scif_engine = static_library('scif_engine',
  'connection.c',
  'endpoint.c',
  'ports.c',
  'requests.c',
  'ring.c',
  'rma.c',
  'views.c',
  'windows.c',
  include_directories: root_include,
  dependencies: threads,
  pic: true,
)
