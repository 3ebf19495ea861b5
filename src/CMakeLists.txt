# libpentad. A file's name says how it is built: *_simd.c for each instruction set, *.cu by nvcc.

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*.c)
file(GLOB simd_sources CONFIGURE_DEPENDS */*_simd.c)
list(FILTER sources EXCLUDE REGEX "_simd\\.c$")

add_library(pentad ${sources})
set_target_properties(pentad PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(pentad PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE .)
target_link_libraries(pentad PUBLIC m PRIVATE OpenMP::OpenMP_C Threads::Threads)

if(PENTAD_HAVE_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS */*.cu)
  target_sources(pentad PRIVATE ${cuda_sources})
  target_compile_definitions(pentad PRIVATE PENTAD_HAVE_CUDA)
endif()

foreach(isa IN LISTS PENTAD_ISAS)
  add_library(pentad_${isa} OBJECT ${simd_sources})
  target_include_directories(pentad_${isa} PRIVATE ${PROJECT_SOURCE_DIR}/include .)
  target_compile_options(pentad_${isa} PRIVATE ${PENTAD_FLAGS_${isa}})
  target_sources(pentad PRIVATE $<TARGET_OBJECTS:pentad_${isa}>)
endforeach()
