# The Python wheel: the library lies inside the package, and the command goes to the environment.

# A wheel cannot hold the links that come with a version.
set_property(TARGET pentad PROPERTY VERSION)
set_property(TARGET pentad PROPERTY SOVERSION)
install(TARGETS pentad LIBRARY DESTINATION pentad)

set(CMAKE_INSTALL_BINDIR ${SKBUILD_SCRIPTS_DIR})
set(CMAKE_INSTALL_DATADIR ${SKBUILD_DATA_DIR}/share)
set(CMAKE_INSTALL_MANDIR ${SKBUILD_DATA_DIR}/share/man)

# A library that was found outside the loader's own folders, as conda's are, is found there again.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set_property(TARGET pentad PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
