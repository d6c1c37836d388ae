# Each program is built from unit/NAME.c, and unit/test_units.py runs it. `sources` are further
# files to compile into it, by their path from the project's root. Both keys are optional.
unit_tests = {
  'call_history': {'sources': ['host-lib/core/call_history.c']},
  'clauses': {'sources': ['toolchain/driver/clauses.c'], 'dependencies': driver_support},
  'copy': {},
  'dependencies': {'dependencies': core_dep},
  'gcc_assembly': {
    'sources': ['toolchain/driver/assembly.c'],
    'dependencies': driver_support,
  },
  'gcc_dumps': {
    'sources': [
      'toolchain/driver/dump.c',
      'toolchain/driver/dump_symbols.c',
      'toolchain/driver/private_writes.c',
      'toolchain/driver/regex.c',
    ],
    'dependencies': driver_support,
  },
  'strided_range': {'sources': ['host-lib/offload/data/strided_range.c']},
}

cmocka = dependency('cmocka', required: false)
if cmocka.found()
  foreach name, unit_test : unit_tests
    sources = ['unit' / name + '.c']
    foreach source : unit_test.get('sources', [])
      sources += meson.project_source_root() / source
    endforeach
    executable(name, sources, include_directories: root_include,
      dependencies: [cmocka, unit_test.get('dependencies', [])])
  endforeach
endif
