# libpentad_mpi and pentad-mpi. No other library or command includes or links MPI.

string(TOUPPER ${PENTAD_MPI} PENTAD_MPI)
find_package(MPI 3 COMPONENTS C QUIET)
if(NOT MPI_C_FOUND AND PENTAD_MPI STREQUAL "AUTO")
  message(STATUS "Leaving out pentad-mpi, for lack of MPI")
  return()
elseif(NOT MPI_C_FOUND)
  message(FATAL_ERROR "No MPI 3 was found. Install libopenmpi-dev, or set PENTAD_MPI to OFF.")
endif()
set_target_properties(MPI::MPI_C PROPERTIES IMPORTED_GLOBAL ON)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME mpi)

add_library(pentad_mpi SHARED context.c transport.c)
add_library(pentad_mpi_static STATIC context.c transport.c)
foreach(kind "" _static)
  # An installed target gets its MPI from pentad-config.cmake, in its user's language.
  target_link_libraries(pentad_mpi${kind} PUBLIC pentad${kind} $<BUILD_INTERFACE:MPI::MPI_C>)
  set_target_properties(pentad_mpi${kind} PROPERTIES OUTPUT_NAME pentad_mpi EXPORT_NAME mpi${kind})
endforeach()
set_target_properties(pentad_mpi PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

install(TARGETS pentad_mpi pentad_mpi_static EXPORT pentad_mpi)
install(FILES ${PROJECT_SOURCE_DIR}/include/pentad/mpi.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/pentad)
install(EXPORT pentad_mpi NAMESPACE pentad:: FILE pentad-mpi-targets.cmake DESTINATION ${package_folder})
install_pkg_config(pentad-mpi)

if(TARGET pentad_commands)
  add_executable(pentad_mpi_cli main.c failure.c)
  target_link_libraries(pentad_mpi_cli PRIVATE pentad_commands pentad_mpi_static ${CMAKE_DL_LIBS})
  set_target_properties(pentad_mpi_cli PROPERTIES
    OUTPUT_NAME pentad-mpi RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  install(TARGETS pentad_mpi_cli)

  string(TIMESTAMP today %Y-%m-%d UTC)
  configure_file(pentad-mpi.1.in pentad-mpi.1 @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/pentad-mpi.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
