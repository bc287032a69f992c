# Finds nvcc, and compiles DEVICE sources with it. It is called directly: CMake's own CUDA language
# takes longer to start than these files take to compile, and knows C++20 only from 3.25.2.

set(STATECAST_CUDA "$ENV{STATECAST_CUDA}" CACHE STRING "ON, OFF, or empty to use nvcc if it works")
set(STATECAST_CUDA_ARCH "$ENV{STATECAST_CUDA_ARCH}" CACHE STRING "Such as 90; empty to ask the GPU")

# Sets `problem`, or `nvcc` to a command line that compiles.
function(statecast_find_nvcc)
  find_package(CUDAToolkit 12 QUIET)
  if(NOT CUDAToolkit_FOUND OR NOT TARGET CUDA::cudart_static OR CMAKE_VERSION VERSION_LESS 3.21)
    set(problem "it needs the CUDA toolkit (12 or later) and CMake 3.21" PARENT_SCOPE)
    return()
  endif()

  set(arch ${STATECAST_CUDA_ARCH})
  if(NOT arch)
    # The driver compiles the intermediate code of an older GPU for any newer one.
    set(arch 75)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE found ERROR_QUIET TIMEOUT 20)
    execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code
                    OUTPUT_VARIABLE known ERROR_QUIET)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" found "${found}")
    if(found)
      list(SORT found COMPARE NATURAL)
      list(GET found 0 oldest)
      string(REPLACE "." "" oldest ${oldest})
      if(oldest GREATER arch AND known MATCHES "sm_${oldest}\n")
        set(arch ${oldest})
      endif()
    endif()
  endif()

  # With no fusing but `mul_add`, and IEEE division, a GPU rounds as AVX2 does.
  set(command ${CUDAToolkit_NVCC_EXECUTABLE} -x cu -std=c++20 -O3 -arch=sm_${arch} --fmad=false
      -ccbin ${CMAKE_CXX_COMPILER} --expt-relaxed-constexpr -Werror cross-execution-space-call
      -Xcompiler=-fPIC,-fvisibility=hidden,-ffp-contract=off -DSTATECAST_TARGET_DEVICE
      -DSTATECAST_HAS_CUDA -I${PROJECT_SOURCE_DIR}/native)
  # nvcc refuses a host compiler that is newer than itself. That must not stop an install.
  if(NOT "${command}" STREQUAL "${STATECAST_WORKING_NVCC}")
    execute_process(
      COMMAND ${command} -c ${PROJECT_SOURCE_DIR}/native/shared/cuda_device.cpp
              -o ${PROJECT_BINARY_DIR}/cuda_trial.o
      RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE complaint)
    if(failed)
      set(problem "nvcc failed: ${complaint}" PARENT_SCOPE)
      return()
    endif()
    set(STATECAST_WORKING_NVCC "${command}" CACHE INTERNAL "")
  endif()
  set(nvcc ${command} PARENT_SCOPE)
endfunction()

if(STATECAST_CUDA OR (STATECAST_CUDA STREQUAL "" AND NOT STATECAST_SANITIZE))
  statecast_find_nvcc()
  if(nvcc)
    target_compile_definitions(statecast_shared INTERFACE STATECAST_HAS_CUDA)
  elseif(STATECAST_CUDA)
    message(FATAL_ERROR "STATECAST_CUDA is on, but ${problem}")
  else()
    message(STATUS "Building without CUDA: ${problem}")
  endif()
endif()

function(statecast_add_cuda target)
  if(NOT nvcc)
    return()
  endif()
  foreach(source IN LISTS ARGN ITEMS ${PROJECT_SOURCE_DIR}/native/shared/cuda_device.cpp)
    get_filename_component(source ${source} ABSOLUTE)
    get_filename_component(stem ${source} NAME_WE)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cuda.o)
    add_custom_command(OUTPUT ${object}
      COMMAND ${nvcc} -MD -MF ${object}.d -c ${source} -o ${object}
      DEPENDS ${source} DEPFILE ${object}.d VERBATIM)
    target_sources(${target} PRIVATE ${object})
  endforeach()
  target_link_libraries(${target} PRIVATE CUDA::cudart_static)
  # The runtime's symbols must not stand in for those of torch's copy, nor the other way round.
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
endfunction()
