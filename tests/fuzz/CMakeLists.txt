# Each fuzz_NAME.c is one program. It is libFuzzer's under PENTAD_FUZZ, and otherwise a test that
# replays corpus/NAME.

add_library(fuzz_support OBJECT support.c recordings.c)
if(PENTAD_FUZZ)
  target_sources(fuzz_support PRIVATE libfuzzer.c)
  target_link_options(fuzz_support INTERFACE -fsanitize=fuzzer)
else()
  target_sources(fuzz_support PRIVATE replay.c)
endif()
target_link_libraries(fuzz_support PUBLIC pentad_commands pentad_internal)
target_link_options(fuzz_support INTERFACE LINKER:--wrap=pentad_host_memory)

add_custom_target(fuzzers)
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS targets)
  get_filename_component(program ${source} NAME_WE)
  string(REPLACE fuzz_ "" name ${program})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE fuzz_support)
  add_dependencies(fuzzers ${program})
  if(PENTAD_FUZZ)
    target_compile_options(${program} PRIVATE -fsanitize=fuzzer-no-link)
  else()
    add_test(NAME test_formats_corpus_${name}
             COMMAND ${program} ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
    set_tests_properties(test_formats_corpus_${name} PROPERTIES
      LABELS formats TIMEOUT 600 SKIP_RETURN_CODE 77)
  endif()
endforeach()
