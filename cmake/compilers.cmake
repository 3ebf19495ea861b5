# Languages and the flags that every target shares.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)

# Results are promised to the bit, so no compiler may fuse or reorder arithmetic.
# Objects are merged and their names hidden before the link, which takes machine code: no LTO.
set(c_flags -ffp-contract=off -fno-math-errno -fno-lto
    -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wno-psabi)
set(cuda_flags --fmad=false -lineinfo -Xfatbin=-compress-all
    -Xcompiler=-ffp-contract=off,-fno-exceptions,-fno-threadsafe-statics,-Wall,-Wextra)
if(CMAKE_C_COMPILER_ID MATCHES "Clang") # It warns of each `omp simd` loop that stays scalar.
  list(APPEND c_flags -Wno-pass-failed)
endif()
if(PENTAD_WERROR)
  list(APPEND c_flags -Werror)
  list(APPEND cuda_flags -Werror=all-warnings -Xcompiler=-Werror)
endif()
if(PENTAD_SANITIZE)
  set(PENTAD_INSTRUMENTS -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
elseif(PENTAD_RACES)
  set(PENTAD_INSTRUMENTS -fsanitize=thread)
  list(APPEND cuda_flags -Xcompiler=-fsanitize=thread,-g1)
elseif(PENTAD_COVERAGE)
  # Threads that raced on the counters could make a line seem reached.
  set(PENTAD_INSTRUMENTS --coverage -fprofile-update=atomic)
endif()
if(PENTAD_INSTRUMENTS)
  list(APPEND c_flags ${PENTAD_INSTRUMENTS} -DPENTAD_INSTRUMENTED -O1 -g1 -fno-omit-frame-pointer)
  add_link_options(${PENTAD_INSTRUMENTS})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_flags}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
add_compile_definitions("$<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>")

# Under AUTO, a toolkit that is missing, too old or at odds with the C compiler leaves a CPU build.
string(TOUPPER "${PENTAD_CUDA}" PENTAD_CUDA)
set(PENTAD_HAVE_CUDA OFF)
if(PENTAD_CUDA)
  if(NOT CMAKE_CUDA_COMPILER)
    find_program(nvcc NAMES $ENV{CUDACXX} nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda
                 PATH_SUFFIXES bin NO_CACHE)
    set(complaint "none is on the PATH, in CUDA_HOME or in /usr/local/cuda.")
    if(nvcc)
      file(WRITE ${PROJECT_BINARY_DIR}/probe.cu
           "static_assert(__CUDACC_VER_MAJOR__ >= 12, \"old\");\nint main() {}\n")
      execute_process(COMMAND ${nvcc} probe.cu -o probe WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
                      RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE complaint)
    endif()
    if(nvcc AND NOT failed)
      set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "The CUDA compiler" FORCE)
    elseif(NOT PENTAD_CUDA STREQUAL "AUTO")
      message(FATAL_ERROR "PENTAD_CUDA is ${PENTAD_CUDA}, which needs a working nvcc 12 or later: "
                          "${complaint}")
    elseif(nvcc)
      message(WARNING "Building without CUDA, which needs a working nvcc 12 or later:\n${complaint}")
    endif()
  endif()
  if(CMAKE_CUDA_COMPILER)
    # sm_80 code also runs on sm_86 and sm_89; later cards compile the PTX of sm_90.
    if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      set(CMAKE_CUDA_ARCHITECTURES "75-real;80-real;90" CACHE STRING "GPUs to compile for")
    endif()
    set(CMAKE_CUDA_STANDARD 17)
    set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
    set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
    enable_language(CUDA)
    set(PENTAD_HAVE_CUDA ON)
  endif()
endif()
message(STATUS "CUDA back end: ${PENTAD_HAVE_CUDA}")

# The instruction sets that each *_simd.c file is compiled for.
set(PENTAD_ISAS baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND PENTAD_ISAS avx2 avx512)
  set(PENTAD_FLAGS_avx2 -mavx2 -mfma -mbmi -mbmi2 -mpopcnt -DPENTAD_SIMD_AVX2)
  set(PENTAD_FLAGS_avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mbmi -mbmi2 -mpopcnt
      -mprefer-vector-width=512 -DPENTAD_SIMD_AVX512)
endif()
