# What a build under ThreadSanitizer adds. Every test program links a stand-in, and no libgomp.

if(NOT CMAKE_C_COMPILER_ID STREQUAL "GNU" OR TARGET pentad_commands)
  message(FATAL_ERROR "The tests of PENTAD_RACES need GCC, and PENTAD_CLI set to OFF.")
endif()
add_library(openmp_on_pthreads STATIC openmp_on_pthreads.c)
set_target_properties(pentad_internal PROPERTIES INTERFACE_LINK_LIBRARIES "openmp_on_pthreads;m")

add_executable(planted_race planted_race.c)
target_link_libraries(planted_race PRIVATE pentad_internal)
foreach(kind context loop)
  add_test(NAME planted_race_${kind} COMMAND planted_race ${kind})
  set_tests_properties(planted_race_${kind} PROPERTIES
    PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race" TIMEOUT 600)
endforeach()
