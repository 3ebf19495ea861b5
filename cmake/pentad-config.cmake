# Defines pentad::pentad, the shared library, and pentad::pentad_static. The component `mpi` adds
# pentad::mpi and pentad::mpi_static, and only then is MPI looked for.

# The targets find the prefix by going up from here, which must not be through a link such as /lib.
get_filename_component(_pentad_folder "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
include("${_pentad_folder}/pentad-targets.cmake")

# Leaves `problem` empty if it succeeds.
function(_pentad_add_mpi problem)
  set(language CXX)
  if(CMAKE_C_COMPILER_LOADED)
    set(language C)
  endif()
  if(NOT EXISTS "${_pentad_folder}/pentad-mpi-targets.cmake")
    set(${problem} "This Pentad was installed without libpentad_mpi." PARENT_SCOPE)
    return()
  endif()
  find_package(MPI 3 QUIET COMPONENTS ${language})
  if(NOT MPI_${language}_FOUND)
    set(${problem} "The component mpi needs MPI 3, and none was found." PARENT_SCOPE)
    return()
  endif()
  if(NOT TARGET pentad::mpi)
    include("${_pentad_folder}/pentad-mpi-targets.cmake")
    set_property(TARGET pentad::mpi pentad::mpi_static APPEND
                 PROPERTY INTERFACE_LINK_LIBRARIES MPI::MPI_${language})
  endif()
  set(${problem} "" PARENT_SCOPE)
endfunction()

foreach(_pentad_component IN LISTS pentad_FIND_COMPONENTS)
  set(_pentad_problem "Pentad has no component ${_pentad_component}, only mpi.")
  if(_pentad_component STREQUAL "mpi")
    _pentad_add_mpi(_pentad_problem)
  endif()
  string(COMPARE EQUAL "${_pentad_problem}" "" pentad_${_pentad_component}_FOUND)
  if(_pentad_problem AND pentad_FIND_REQUIRED_${_pentad_component})
    set(pentad_FOUND FALSE)
    set(pentad_NOT_FOUND_MESSAGE "${_pentad_problem}")
  endif()
endforeach()
unset(_pentad_problem)
unset(_pentad_folder)
