libelf = dependency('libelf', include_type: 'system')

# Reading fat objects and card images. Other commands link this too.
fat_binary = declare_dependency(
  link_with: static_library('fat_binary',
    'binary/archive.c', 'binary/binary.c', 'binary/fat.c',
    include_directories: root_include,
    dependencies: [glib, libelf],
  ),
  dependencies: [diagnostics_dep, glib, libelf],
  include_directories: root_include,
)

driver_support = declare_dependency(
  link_with: static_library('driver_support',
    'driver/job.c', 'driver/support.c', 'driver/undefined.c',
    dependencies: fat_binary,
  ),
  dependencies: fat_binary,
)

driver_sources = files(
  'c/analysis.c',
  'c/builtins.c',
  'c/declared.c',
  'c/dialect.c',
  'c/directive.c',
  'c/emit.c',
  'c/frontend.c',
  'c/glue_macros.c',
  'c/incomplete.c',
  'c/initializers.c',
  'c/interface_pragmas.c',
  'c/items.c',
  'c/knc.c',
  'c/lexer.c',
  'c/macros.c',
  'c/modules.c',
  'c/openmp.c',
  'c/openmp_tokens.c',
  'c/openmp_variants.c',
  'c/operands.c',
  'c/preprocessed.c',
  'c/prescan.c',
  'c/report.c',
  'c/scan.c',
  'c/shared_calls.c',
  'c/shared_declarations.c',
  'c/shared_marks.c',
  'c/simd.c',
  'c/statement.c',
  'c/templates.c',
  'c/text.c',
  'c/variables.c',
  'driver/assembly.c',
  'driver/card_link.c',
  'driver/card_symbols.c',
  'driver/ccache.c',
  'driver/clauses.c',
  'driver/compiler.c',
  'driver/complex_blas.c',
  'driver/coverage.c',
  'driver/debug_types.c',
  'driver/declared.c',
  'driver/declared_updates.c',
  'driver/dump.c',
  'driver/dump_symbols.c',
  'driver/entries.c',
  'driver/exports.c',
  'driver/openmp_code.c',
  'driver/sanitizers.c',
  'driver/flags.c',
  'driver/fortran_flags.c',
  'driver/gpu_flags.c',
  'driver/host_objects.c',
  'driver/host_overrides.c',
  'driver/intel_libraries.c',
  'driver/language_libraries.c',
  'driver/layouts.c',
  'driver/library_names.c',
  'driver/link.c',
  'driver/link_inputs.c',
  'driver/link_requests.c',
  'driver/main.c',
  'driver/options.c',
  'driver/passes.c',
  'driver/private_writes.c',
  'driver/regex.c',
  'driver/shared_symbols.c',
  'driver/tables.c',
  'driver/unit.c',
  'driver/untranslated_flags.c',
  'fortran/associations.c',
  'fortran/clauses.c',
  'fortran/condition_expressions.c',
  'fortran/conditions.c',
  'fortran/construct.c',
  'fortran/dialect/declarations.c',
  'fortran/dialect/dialect.c',
  'fortran/dialect/expressions.c',
  'fortran/dialect/formats.c',
  'fortran/dialect/intrinsics.c',
  'fortran/dialect/io.c',
  'fortran/dialect/literals.c',
  'fortran/dialect/logicals.c',
  'fortran/dialect/probe.c',
  'fortran/dialect/tokens.c',
  'fortran/directive_effects.c',
  'fortran/frontend.c',
  'fortran/generate.c',
  'fortran/hollerith.c',
  'fortran/marks.c',
  'fortran/modules.c',
  'fortran/openmp.c',
  'fortran/operands.c',
  'fortran/polymorphism.c',
  'fortran/preprocessed.c',
  'fortran/record_lengths.c',
  'fortran/references.c',
  'fortran/region_code.c',
  'fortran/scan.c',
  'fortran/sides.c',
  'fortran/source.c',
  'fortran/statements.c',
  'fortran/symbols.c',
  'openmp/selectors.c',
  'openmp/syntax.c',
  'openmp/traits.c',
)

subdir('cilk')
subdir('legacy')

executable('mic-cc', driver_sources,
  c_pch: 'precompiled/driver.h',
  include_directories: include_directories('precompiled'),
  dependencies: [driver_support, dependency('libdw', include_type: 'system')],
  install: true,
)
executable('mic_extract', 'tools/mic_extract.c', dependencies: driver_support, install: true)
executable('xiar', 'tools/xiar.c', dependencies: driver_support, install: true)

foreach name, target : {
  'mic-c++': 'mic-cc', 'mic-fc': 'mic-cc', 'offload_extract': 'mic_extract', 'xild': 'xiar',
}
  install_symlink(name, pointing_to: target, install_dir: 'bin')
endforeach

# Intel's names stay off the PATH until the user asks for them.
foreach name : ['icc', 'icpc', 'ifort']
  install_symlink(name, pointing_to: '../../../bin/mic-cc', install_dir: private_dir / 'intel-bin')
endforeach

# These go into users' programs, so they get none of this build's sanitizers or debug information.
foreach name : ['address_globals', 'card_start', 'ofldbegin', 'ofldend', 'require_offload']
  custom_target(
    input: 'start' / name + '.c',
    output: name + '.o',
    depfile: name + '.d',
    command: [cc.cmd_array(), '-O2', '-fPIC', '-ffunction-sections', '-Wall',
      '-I', meson.project_source_root(), '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
    install: true,
    install_dir: private_dir / 'start',
  )
endforeach
install_data('start/card.ld', 'start/native_note.s', install_dir: private_dir / 'start')

install_headers('fortran/modules/ifport.f90', 'fortran/modules/mic_lib.f90')
install_headers('fortran/modules/fordef.for', 'fortran/modules/ifcore.f90', 'fortran/modules/ifposix.f90')
install_headers('fortran/modules/ifort_intrinsics.f90', 'fortran/modules/offload_fortran.f90',
  subdir: 'micsim',
)
install_subdir('include', install_dir: '.')
install_subdir('knc/include', install_dir: private_dir / 'knc')
install_headers(
  '../host-lib/include/micsim/alignment_fault.h',
  '../host-lib/include/micsim/card_note.h',
  '../host-lib/include/micsim/offload_call.h',
  '../host-lib/include/micsim/offload_fortran.h',
  '../host-lib/include/micsim/offload_module.h',
  '../host-lib/include/micsim/shared_allocator.h',
  subdir: 'micsim',
)

subdir('compat')
