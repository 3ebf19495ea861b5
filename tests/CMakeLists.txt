# Each FOLDER/test_*.c is one cmocka program, linked with the folder's other C files.

find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(test_support STATIC support/support.c)
target_include_directories(test_support PUBLIC . support)
target_link_libraries(test_support PUBLIC pentad_internal PkgConfig::CMOCKA)

file(GLOB programs CONFIGURE_DEPENDS */test_*.c)
foreach(program IN LISTS programs)
  get_filename_component(name ${program} NAME_WE)
  get_filename_component(folder ${program} DIRECTORY)
  get_filename_component(label ${folder} NAME)
  if(label STREQUAL "formats" AND NOT TARGET pentad_commands)
    continue()
  endif()
  file(GLOB shared CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER shared EXCLUDE REGEX "/test_[^/]*$")

  add_executable(${name} ${program} ${shared})
  target_compile_definitions(${name} PRIVATE TEST_FOLDER="${folder}")
  if(label STREQUAL "formats")
    target_link_libraries(${name} PRIVATE pentad_commands)
  endif()
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 600)
endforeach()
