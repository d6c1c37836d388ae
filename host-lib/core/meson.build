# cancellation.c explains these wrappers, of which each library has its own copy.
wrap_options = []
foreach line : import('fs').read('cancellation.c').split('\n')
  if line.startswith('WRAP')
    wrap_options += '-Wl,--wrap=' + line.split('(')[1].split(',')[0].strip(')')
  endif
endforeach
cancellation_dep = declare_dependency(
  link_whole: static_library('cancellation', 'cancellation.c',
    include_directories: root_include, pic: true),
  link_args: wrap_options,
)

core_lib = shared_library('micsim_core',
  'address_space.c',
  'buffer.c',
  'call_history.c',
  'card.c',
  'card_files.c',
  'control.c',
  'crash/backtrace.c',
  'crash/core_writer.c',
  'crash/crash_directory.c',
  'crash/explain.c',
  'crash/fault_address.c',
  'crash/redaction.c',
  'crash/termination.c',
  'debugger.c',
  'dependencies.c',
  'elf_file.c',
  'error.c',
  'fault.c',
  'host_file.c',
  'host_heap.c',
  'host_memory.c',
  'host_variable.c',
  'kvm.c',
  'launch.c',
  'maps.c',
  'memory.c',
  'memory_acquire.c',
  'memory_chunks.c',
  'memory_repin.c',
  'memory_users.c',
  'model.c',
  'paths.c',
  'process.c',
  'profile/advice.c',
  'profile/content.c',
  'profile/probe.c',
  'profile/profile.c',
  'profile/usage.c',
  'profile/variable_history.c',
  'queue.c',
  'record.c',
  'recorder.c',
  'requirement.c',
  'run.c',
  'session.c',
  'settings.c',
  'sharing.c',
  'system.c',
  'threads.c',
  'tolerance.c',
  'totals.c',
  'upload.c',
  'watchpoint.c',
  include_directories: root_include,
  dependencies: [cancellation_dep, threads],
  # xxHash needs its inner loop unrolled.
  c_args: ['-fno-semantic-interposition', '-funroll-loops'],
  # Its threads and fork handlers must outlive any library that loaded it.
  link_args: [
    '-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions',
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  ],
  link_depends: 'exports.map',
  install: true,
)
core_dep = declare_dependency(link_with: core_lib, include_directories: root_include,
  dependencies: cancellation_dep)

# Loaded only after a failure, so that programs do not pay for libdw.
shared_module('unwind', 'crash/debug_info.c', 'crash/unwind.c',
  name_prefix: '',
  include_directories: root_include,
  dependencies: [dependency('libdw'), diagnostics_dep],
  install: true,
  install_dir: private_dir,
)
