# The command. All but main.c is a library of its own, so that tests can link it.

# Finds a library that CMake has no module for, without needing pkg-config.
function(find_plain_library name)
  find_path(${name}_INCLUDE_DIR ${name}.h)
  find_library(${name}_LIBRARY ${name})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(${name}::${name} UNKNOWN IMPORTED)
    set_target_properties(${name}::${name} PROPERTIES
      IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
  endif()
endfunction()

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(ZLIB)
find_package(PNG)
find_package(GIF 5)
find_package(HDF5 1.10 COMPONENTS C)
find_plain_library(jansson)

set(needed ZLIB::ZLIB PNG::PNG jansson::jansson)
foreach(library IN LISTS needed)
  if(NOT TARGET ${library})
    string(REGEX REPLACE "::.*" "" name ${library})
    list(APPEND missing ${name})
  endif()
endforeach()
string(TOUPPER ${PENTAD_CLI} PENTAD_CLI)
list(JOIN missing ", " missing)
if(missing AND PENTAD_CLI STREQUAL "AUTO")
  message(STATUS "Leaving out the command, for lack of: ${missing}")
  return()
elseif(missing)
  message(FATAL_ERROR "The command needs the development files of: ${missing}. "
                      "Install them, or set PENTAD_CLI to OFF.")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(pentad_commands STATIC ${sources})
target_include_directories(pentad_commands PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(pentad_commands PUBLIC ${needed} OpenMP::OpenMP_C m)

if(HDF5_FOUND AND NOT HDF5_IS_PARALLEL) # The parallel kind would bring MPI with it.
  target_compile_definitions(pentad_commands PUBLIC PENTAD_HAVE_HDF5)
  target_include_directories(pentad_commands SYSTEM PUBLIC ${HDF5_INCLUDE_DIRS})
  # Debian's is a link from a folder of its own, which would become a needless run path.
  list(GET HDF5_C_LIBRARIES 0 hdf5)
  if(EXISTS ${hdf5})
    file(REAL_PATH ${hdf5} hdf5)
  endif()
  target_link_libraries(pentad_commands PUBLIC ${hdf5})
endif()
if(GIF_FOUND)
  target_compile_definitions(pentad_commands PUBLIC PENTAD_HAVE_GIF)
  target_link_libraries(pentad_commands PUBLIC GIF::GIF)
endif()

# With the static library, the command runs wherever it is put.
add_executable(pentad_cli main.c)
target_link_libraries(pentad_cli PRIVATE pentad_commands pentad_static)
set_target_properties(pentad_cli PROPERTIES
  OUTPUT_NAME pentad RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(OUTPUT pentad.1 COMMAND pentad_cli --manual > pentad.1 DEPENDS pentad_cli)
  add_custom_target(pentad_manual ALL DEPENDS pentad.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/pentad.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

install(TARGETS pentad_cli)
set(share ${CMAKE_INSTALL_DATADIR})
install(FILES completion/pentad.bash DESTINATION ${share}/bash-completion/completions RENAME pentad)
install(FILES completion/pentad.zsh DESTINATION ${share}/zsh/site-functions RENAME _pentad)
install(FILES completion/pentad.fish DESTINATION ${share}/fish/vendor_completions.d)
