# libpentad. A file's name says how it is built: *_simd.c for each instruction set, *.cu by nvcc.

find_package(OpenMP REQUIRED COMPONENTS C)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS *_simd.c)
list(FILTER sources EXCLUDE REGEX "_simd\\.c$")

# Everything, with its internal names still visible. Only tests link this.
add_library(pentad_internal STATIC ${sources})
target_include_directories(pentad_internal PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(pentad_internal PUBLIC m PRIVATE OpenMP::OpenMP_C)

foreach(isa IN LISTS PENTAD_ISAS)
  add_library(pentad_${isa} OBJECT ${simd_sources})
  target_include_directories(pentad_${isa} PRIVATE ${PROJECT_SOURCE_DIR}/include .)
  target_compile_options(pentad_${isa} PRIVATE ${PENTAD_FLAGS_${isa}} -fopenmp-simd)
  target_sources(pentad_internal PRIVATE $<TARGET_OBJECTS:pentad_${isa}>)
endforeach()

# What a program that links the archive needs. Every compiler finds GCC's OpenMP by name alone.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  set(PENTAD_SYSTEM_LIBRARIES ${OpenMP_C_LIB_NAMES} m)
else()
  set(PENTAD_SYSTEM_LIBRARIES ${OpenMP_C_LIBRARIES} m)
endif()

if(PENTAD_HAVE_CUDA)
  file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS *.cu)
  target_sources(pentad_internal PRIVATE ${cuda_sources})
  target_compile_definitions(pentad_internal PRIVATE PENTAD_HAVE_CUDA)
  find_library(cuda_runtime cudart_static HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES}
               REQUIRED NO_CACHE)
  # C++ section groups are dissolved, or a program's own copies would displace the hidden ones.
  set(cuda_link ${cuda_runtime} -Wl,--force-group-allocation)
  list(APPEND PENTAD_SYSTEM_LIBRARIES dl rt)
  # The kernels need no C++ library, and nor does the runtime of every toolkit.
  execute_process(COMMAND ${CMAKE_NM} --undefined-only ${cuda_runtime} OUTPUT_VARIABLE wanted)
  if(wanted MATCHES " (_Z|__gxx_|__cxa_guard)")
    list(APPEND PENTAD_SYSTEM_LIBRARIES stdc++)
  endif()
endif()
set(PENTAD_SYSTEM_LIBRARIES ${PENTAD_SYSTEM_LIBRARIES} PARENT_SCOPE)

# Both libraries are this one object, in which only the public API is global. It holds the CUDA
# runtime too, so that a program links it with no toolkit, or beside any version of its own.
add_custom_command(OUTPUT pentad.o DEPENDS pentad_internal VERBATIM
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o pentad.o -Wl,--build-id=none
          -Wl,--whole-archive $<TARGET_FILE:pentad_internal> -Wl,--no-whole-archive ${cuda_link}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden --wildcard --keep-global-symbol=pentad_* pentad.o)
add_custom_target(pentad_object DEPENDS pentad.o)

add_library(pentad SHARED pentad.o)
add_library(pentad_static STATIC pentad.o)
foreach(library pentad pentad_static)
  add_dependencies(${library} pentad_object)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME pentad LINKER_LANGUAGE C)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE ${PENTAD_SYSTEM_LIBRARIES} INTERFACE m)
endforeach()
set_target_properties(pentad PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
# OpenMP's threads outlive a call, and would crash if dlclose() took their code away.
target_link_options(pentad PRIVATE LINKER:-z,nodelete)
if(NOT PENTAD_INSTRUMENTS)
  target_link_options(pentad PRIVATE LINKER:--no-undefined)
endif()
