# The command. All but main.c is a library of its own, so that tests can link it.

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
find_package(PNG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(MATIO IMPORTED_TARGET matio)
find_package(GIF 5)

file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(pentad_commands STATIC ${sources})
target_include_directories(pentad_commands PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(pentad_commands
  PUBLIC PkgConfig::JANSSON ZLIB::ZLIB PNG::PNG OpenMP::OpenMP_C m)

if(MATIO_FOUND)
  target_compile_definitions(pentad_commands PUBLIC PENTAD_HAVE_MATIO)
  target_link_libraries(pentad_commands PUBLIC PkgConfig::MATIO)
endif()
if(GIF_FOUND)
  target_compile_definitions(pentad_commands PUBLIC PENTAD_HAVE_GIF)
  target_link_libraries(pentad_commands PUBLIC GIF::GIF)
endif()

add_executable(pentad_cli main.c)
target_link_libraries(pentad_cli PRIVATE pentad_commands pentad_static)
set_target_properties(pentad_cli PROPERTIES
  OUTPUT_NAME pentad RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
