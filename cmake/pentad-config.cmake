# Defines pentad::pentad, the shared library, and pentad::pentad_static.

# The targets find the prefix by going up from here, which must not be through a link such as /lib.
get_filename_component(_pentad_folder "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
include("${_pentad_folder}/pentad-targets.cmake")
unset(_pentad_folder)
