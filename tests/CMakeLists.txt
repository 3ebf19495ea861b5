# Each FOLDER/test_*.c is one cmocka program, linked with the folder's other C files.

find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

function(add_folder_support target folder)
  file(GLOB shared CONFIGURE_DEPENDS ${folder}/*.c)
  list(FILTER shared EXCLUDE REGEX "/test_[^/]*$")
  add_library(${target} OBJECT support/support.c ${shared})
  target_compile_definitions(${target} PUBLIC TEST_FOLDER="${folder}")
  target_include_directories(${target} PUBLIC . support)
  target_link_libraries(${target} PUBLIC ${ARGN} pentad_internal PkgConfig::CMOCKA)
endfunction()

# Has the linker send calls of these functions to the test's own __wrap_NAME.
function(wrap_calls target)
  list(TRANSFORM ARGN PREPEND LINKER:--wrap=)
  target_link_options(${target} PUBLIC ${ARGN})
endfunction()

file(GLOB programs CONFIGURE_DEPENDS */test_*.c)
list(FILTER programs EXCLUDE REGEX "/test_mpi\\.c$")
foreach(program IN LISTS programs)
  get_filename_component(name ${program} NAME_WE)
  get_filename_component(folder ${program} DIRECTORY)
  get_filename_component(label ${folder} NAME)
  set(libraries)
  if(label STREQUAL "formats")
    if(NOT TARGET pentad_commands)
      continue()
    endif()
    set(libraries pentad_commands)
  endif()
  if(NOT TARGET support_${label})
    add_folder_support(support_${label} ${folder} ${libraries})
  endif()

  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE support_${label})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 600)
endforeach()

if(TARGET pentad_commands)
  add_subdirectory(fuzz)
  add_executable(list_commands api/list_commands.c)
  target_link_libraries(list_commands PRIVATE pentad_commands pentad_static)
  add_executable(short_of_memory cli/short_of_memory.c)
  target_link_libraries(short_of_memory PRIVATE pentad_commands pentad_internal)
  wrap_calls(short_of_memory malloc calloc realloc posix_memalign fopen fdopen open_memstream fsync)
endif()

if(PENTAD_RACES)
  add_subdirectory(races)
endif()

# faults/shortage.c stands between the library and all that it allocates from.
wrap_calls(support_faults pentad_calloc posix_memalign free)
if(PENTAD_HAVE_CUDA)
  wrap_calls(support_faults cudaMalloc cudaFree cudaMallocHost cudaFreeHost cudaStreamCreateWithFlags
             cudaStreamDestroy cudaEventCreate cudaEventCreateWithFlags cudaEventDestroy)
  target_compile_definitions(support_faults PRIVATE PENTAD_HAVE_CUDA)
endif()
target_sources(support_faults PRIVATE ranks/threads.c)

# It links the libraries as their users do.
add_mpi_test(test_mpi 4 mpi/test_mpi.c PkgConfig::CMOCKA)

if(PENTAD_HAVE_CUDA)
  add_executable(faulty_kernels cli/faulty_kernels.cu)
endif()
