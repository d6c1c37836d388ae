project('micsim', 'c',
  version: '0.2.0',
  license: ['MIT', 'GPL-2.0-only'],
  meson_version: '>=1.0',
  default_options: ['warning_level=2', 'buildtype=debugoptimized', 'libdir=lib'],
)

cc = meson.get_compiler('c')
if cc.get_id() != 'gcc' or cc.version().version_compare('<16')
  error('micsim needs GCC 16 or later, but the C compiler is @0@ @1@'.format(cc.get_id(), cc.version()))
endif
# Meson 1.0 does not accept gnu23 as a value of c_std.
add_project_arguments('-std=gnu23', '-D_GNU_SOURCE', '-Wno-unused-parameter',
  '-DMICSIM_VERSION="@0@"'.format(meson.project_version()), language: 'c')

# Line tables suffice for backtraces, and build faster. `meson configure -Dbuildtype=debug` gives all.
if get_option('buildtype') == 'debugoptimized'
  add_project_arguments('-g1', language: 'c')
  add_project_link_arguments('-g1', language: 'c')
endif

# Sources include each other by their path from here.
root_include = include_directories('.')

# Every installed file finds the others relative to itself, so the prefix can be moved.
private_dir = 'lib/micsim'
# This directory becomes the card's root file system.
rootfs_dir = private_dir / 'rootfs'
card_lib_dir = rootfs_dir / 'lib64'

threads = dependency('threads')
glib = dependency('glib-2.0', include_type: 'system')

subdir('firmware')
subdir('images')
subdir('emulator')
subdir('sink')
subdir('host-lib')
subdir('sink/scif')
subdir('toolchain')
subdir('tools')
subdir('docs')
subdir('tests')
