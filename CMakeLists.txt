cmake_minimum_required(VERSION 3.22)

file(STRINGS include/pentad/core.h version_line REGEX "define PENTAD_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(pentad VERSION ${version} LANGUAGES C)

option(PENTAD_CUDA "Build the CUDA back end, if nvcc is found" ON)
option(PENTAD_CLI "Build the pentad command" ON)
option(PENTAD_TESTS "Build the tests and examples" ON)
option(PENTAD_WERROR "Treat warnings as errors" OFF)
option(PENTAD_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/compilers.cmake)

add_subdirectory(src)
if(PENTAD_CLI)
  add_subdirectory(cli)
endif()
if(PENTAD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
