# CC=mic-cc cmake -B build && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.20)
project(saxpy C)
enable_testing()

find_program(MICSIM micsim REQUIRED)
file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/reports")

# add_offload_test(NAME [micsim run's options] -- COMMAND...) leaves reports/NAME.json.
function(add_offload_test name)
  add_test(NAME ${name}
    COMMAND "${MICSIM}" run --timeout 60 --report "${CMAKE_BINARY_DIR}/reports/${name}.json"
            --crash-dir "${CMAKE_BINARY_DIR}/crashes" ${ARGN})
endfunction()

add_executable(saxpy_test saxpy_test.c)
add_offload_test(saxpy --require-offload -- $<TARGET_FILE:saxpy_test>)
add_offload_test(saxpy-without-memory --fault alloc-fail -- $<TARGET_FILE:saxpy_test> full)
