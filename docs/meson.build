# Each page is also the man page micsim-TOPIC(7), and a command's man page is a link to its topic.
topics = run_command('sh', '-c', 'basename -s .md "$0"/*.md', meson.current_source_dir(),
  check: true).stdout().split()
commands = {
  'commands': ['miccheck', 'micctrl', 'micinfo', 'micnativeloadex', 'micsim', 'micsmc'],
  'compilers': ['mic-c++', 'mic-cc', 'mic-fc', 'mic_extract', 'offload_extract', 'xiar', 'xild'],
}

man_page = find_program('man-page')
foreach topic : topics
  name = 'micsim-' + topic
  custom_target(
    input: topic + '.md',
    output: name + '.7',
    command: [man_page, '@INPUT@', name, '7', meson.project_version()],
    capture: true,
    install: true,
    install_dir: 'share/man/man7',
  )
  foreach command : commands.get(topic, [])
    install_symlink(command + '.1', pointing_to: '../man7' / name + '.7', install_dir: 'share/man/man1')
  endforeach
endforeach

install_data('../README.md', '../LICENSE', install_dir: 'share/doc/micsim')
install_subdir('../LICENSES', install_dir: 'share/doc/micsim')
