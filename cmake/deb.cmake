# `make package`: the installed tree as the Debian package pentad, and pentad-mpi if that is built.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Pentad authors" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "five verified computations for GPUs and CPUs")
set(CPACK_DEBIAN_CORE_DESCRIPTION
"Ultrasound beamforming, gravity between point masses, Laplace's equation on
grids, a triangular global grid and correctly rounded sums. Each result can be
checked against an independent reference.

This package holds the command, the libraries and the headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/deb-layout.cmake)
set(CPACK_PENTAD_HAVE_CUDA ${PENTAD_HAVE_CUDA})
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# Debian wants ldconfig run by a trigger. shlibs tells packages that link the library what to need.
set(control ${PROJECT_BINARY_DIR}/debian)
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
file(WRITE ${control}/shlibs "libpentad ${PROJECT_VERSION_MAJOR} pentad (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_CORE_PACKAGE_CONTROL_EXTRA ${control}/triggers ${control}/shlibs)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL core)
set(CPACK_DEBIAN_CORE_PACKAGE_NAME pentad)

if(TARGET pentad_mpi)
  list(APPEND CPACK_COMPONENTS_ALL mpi)
  set(CPACK_DEBIAN_MPI_PACKAGE_NAME pentad-mpi)
  set(CPACK_DEBIAN_MPI_DESCRIPTION
      "This package holds pentad-mpi, libpentad_mpi and their header, which run\nPentad on the ranks of an MPI job.")
  set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "pentad (= ${PROJECT_VERSION})")
  set(CPACK_DEBIAN_MPI_PACKAGE_RECOMMENDS "openmpi-bin, libopenmpi-dev")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/src) # For libpentad.
  file(WRITE ${control}/mpi/shlibs
       "libpentad_mpi ${PROJECT_VERSION_MAJOR} pentad-mpi (>= ${PROJECT_VERSION})\n")
  set(CPACK_DEBIAN_MPI_PACKAGE_CONTROL_EXTRA ${control}/triggers ${control}/mpi/shlibs)
endif()

include(CPack)
