# Run by CPack on the staged tree, for what Debian wants otherwise than `make install` has it.

set(share ${CPACK_TEMPORARY_DIRECTORY}/core/usr/share)
set(mpi ${CPACK_TEMPORARY_DIRECTORY}/mpi)

file(GLOB pages ${CPACK_TEMPORARY_DIRECTORY}/*/usr/share/man/man1/*.1)
if(pages)
  execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
endif()
if(EXISTS ${share}/zsh)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()

file(RENAME ${share}/doc/pentad/LICENSE ${share}/doc/pentad/copyright)
if(CPACK_PENTAD_HAVE_CUDA)
  file(APPEND ${share}/doc/pentad/copyright
       "\nThe command and the libraries hold NVIDIA's CUDA runtime, which is under\n"
       "the licence agreement of the CUDA Toolkit.\n")
endif()
if(EXISTS ${mpi})
  set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})
  file(COPY ${share}/doc/pentad/copyright DESTINATION ${mpi}/usr/share/doc/pentad-mpi)
endif()
