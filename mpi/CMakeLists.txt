# libpentad_mpi and pentad-mpi. Nothing outside this folder includes or links MPI.

string(TOUPPER ${PENTAD_MPI} PENTAD_MPI)
find_package(MPI 3 COMPONENTS C QUIET)
if(NOT MPI_C_FOUND AND PENTAD_MPI STREQUAL "AUTO")
  message(STATUS "Leaving out pentad-mpi, for lack of MPI")
  return()
elseif(NOT MPI_C_FOUND)
  message(FATAL_ERROR "No MPI 3 was found. Install libopenmpi-dev, or set PENTAD_MPI to OFF.")
endif()
set_target_properties(MPI::MPI_C PROPERTIES IMPORTED_GLOBAL ON)

add_library(pentad_mpi SHARED context.c transport.c)
target_link_libraries(pentad_mpi PUBLIC pentad MPI::MPI_C)
set_target_properties(pentad_mpi PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

if(TARGET pentad_commands)
  add_executable(pentad_mpi_cli main.c failure.c context.c transport.c)
  target_link_libraries(pentad_mpi_cli PRIVATE pentad_commands pentad_static MPI::MPI_C ${CMAKE_DL_LIBS})
  set_target_properties(pentad_mpi_cli PROPERTIES
    OUTPUT_NAME pentad-mpi RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
