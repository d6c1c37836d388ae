qemu_dir = run_command('qemu/build', check: true).stdout().strip()

qemu_args = [
  '-DCOMPILING_PER_TARGET', '-D_FILE_OFFSET_BITS=64', '-D_LARGEFILE_SOURCE',
  '-DCONFIG_TARGET="x86_64-softmmu-config-target.h"',
  '-DCONFIG_DEVICES="x86_64-softmmu-config-devices.h"',
  '-fno-strict-aliasing', '-fwrapv', '-mcx16', '-msse4.2', '-fno-pie',
]
foreach directory : [
  'generated', 'source', 'source/include', 'source/host/include/x86_64',
  'source/host/include/generic', 'source/tcg/i386', 'source/target/i386', 'source/linux-headers',
]
  qemu_args += ['-isystem', qemu_dir / directory]
endforeach

# QEMU registers its types in constructors, so nothing refers to most of its objects.
qemu = declare_dependency(
  compile_args: qemu_args,
  link_args: [
    '-no-pie', '-Wl,--whole-archive', qemu_dir / 'libqemu.a', '-Wl,--no-whole-archive',
    qemu_dir / 'libqemuutil.a',
  ],
  dependencies: [glib, threads, dependency('zlib'), dependency('numa'), cc.find_library('m')],
)

subdir('util')
subdir('cpu')
subdir('direct')

executable('micsim-card',
  'boot.c',
  cpu_sources,
  direct_sources,
  'kvm.c',
  'link.c',
  'machine.c',
  'mailbox.c',
  'main.c',
  'monitor.c',
  'numa_binding.c',
  'private_pages.c',
  'rootfs.c',
  'scif.c',
  'scif_node.c',
  'snapshot.c',
  'snapshot_cache.c',
  'startup_slot.c',
  'streams.c',
  util_sources,
  'window.c',
  c_pch: 'precompiled/emulator.h',
  # clang-tidy cannot read GCC's precompiled header, so it needs the source on the path.
  include_directories: [root_include, include_directories('precompiled')],
  c_args: direct_args,
  dependencies: [qemu, cc.find_library('Zydis')],
  link_with: scif_engine,
  link_args: [
    '-Wl,--wrap=cpu_get_tsc', '-Wl,--wrap=tlb_set_page_with_attrs',
    '-Wl,--wrap=tlb_reset_dirty', '-Wl,--wrap=tcg_region_reset_all',
    '-Wl,--wrap=cpu_watchpoint_address_matches', '-Wl,--wrap=cpu_check_watchpoint',
    '-Wl,--wrap=translator_loop', '-Wl,--wrap=helper_fildl_FT0',
    '-Wl,--wrap=helper_fldl_FT0', '-Wl,--wrap=helper_fldl_ST0',
    '-Wl,--wrap=tcg_cpu_exec', '-Wl,--wrap=cpu_exit',
    '-Wl,--wrap=tb_invalidate_phys_range_fast', '-Wl,--wrap=tb_invalidate_phys_range',
    '-Wl,--wrap=tb_phys_invalidate', '-Wl,--wrap=tb_flush', '-Wl,--wrap=qht_lookup_custom',
    '-Wl,--wrap=in_code_gen_buffer', '-Wl,--wrap=tcg_tb_lookup',
  ],
  install: true,
  install_dir: private_dir,
)
