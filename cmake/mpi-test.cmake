# add_mpi_test(NAME RANKS SOURCE LIBRARIES...): a program that CTest runs on local ranks. A build
# without MPI lists it as skipped.
function(add_mpi_test name ranks source)
  if(NOT TARGET pentad_mpi OR NOT MPIEXEC_EXECUTABLE)
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "this build lacks MPI")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "lacks MPI")
    return()
  endif()
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE pentad_mpi ${ARGN})
  add_test(NAME ${name}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${name}>)

  # Launchers that run side by side race to make and remove a folder, unless each has its own.
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.launcher)
  file(MAKE_DIRECTORY ${folder})

  # Open MPI's settings for more ranks than cores, in a container. Other launchers ignore them.
  set(settings
      OMPI_MCA_orte_tmpdir_base=${folder}
      OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
      OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
      PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_mpi_yield_when_idle=1
      OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
      ASAN_OPTIONS=detect_leaks=0) # Open MPI frees little, in modules that it has unloaded.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${settings}" TIMEOUT 600)
endfunction()
