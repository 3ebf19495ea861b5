# What `make install` puts where. No installed file names the prefix, so the tree can be moved.

include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME core) # Beside mpi. Each is a Debian package.

install(TARGETS pentad pentad_static EXPORT pentad INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/pentad TYPE INCLUDE PATTERN mpi.h EXCLUDE)
install(FILES README.md CONTRIBUTING.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)
install(DIRECTORY include TYPE DOC PATTERN mpi.h EXCLUDE) # The pages link to the headers.

# find_package(pentad)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/pentad)
install(EXPORT pentad NAMESPACE pentad:: FILE pentad-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(pentad-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/pentad-config.cmake ${PROJECT_BINARY_DIR}/pentad-config-version.cmake
        DESTINATION ${package_folder})

# pkg-config pentad
file(RELATIVE_PATH up_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" up_to_prefix ${up_to_prefix})
file(RELATIVE_PATH libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM PENTAD_SYSTEM_LIBRARIES PREPEND -l REGEX "^[^/]" OUTPUT_VARIABLE private_flags)
list(JOIN private_flags " " private_flags)
function(install_pkg_config name)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/${name}.pc.in ${PROJECT_BINARY_DIR}/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
install_pkg_config(pentad)
