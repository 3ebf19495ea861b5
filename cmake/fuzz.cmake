# PENTAD_FUZZ: the code that parses files tells libFuzzer which branches it takes. The kernels do
# not, since that would only slow them.

if(NOT CMAKE_C_COMPILER_ID MATCHES "Clang" OR NOT TARGET pentad_commands)
  message(FATAL_ERROR "PENTAD_FUZZ needs clang, and the command's libraries. `make fuzz` sees to both.")
endif()
target_compile_options(pentad_commands PRIVATE -fsanitize=fuzzer-no-link)
set_property(SOURCE src/nbody/checkpoint.c src/reduce/state.c src/qtm/text.c
             DIRECTORY src PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
