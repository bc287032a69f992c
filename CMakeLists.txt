cmake_minimum_required(VERSION 3.18...3.30)
project(statecast LANGUAGES CXX)

option(STATECAST_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "Statecast's kernels use vector extensions: build them with GCC or Clang.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Each kernel is one translation unit, so link-time optimisation would only slow the build.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

set(PYBIND11_FINDPYTHON ON)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

add_library(statecast_shared INTERFACE)
target_include_directories(statecast_shared INTERFACE native)
target_link_libraries(statecast_shared INTERFACE Threads::Threads)
# Triangles meet without cracks only if a * b - c * d rounds the same from both sides of an edge,
# so the compiler may not fuse operations by itself. Kernels ask for that with `mul_add`.
target_compile_options(statecast_shared INTERFACE
  -O3 -Wall -Wextra -Wno-psabi -fno-math-errno -fno-trapping-math -ffp-contract=off)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm")
  set(STATECAST_WIDE_SETS AVX2 AVX512)
  target_compile_definitions(statecast_shared INTERFACE STATECAST_HAS_X86_KERNELS)
endif()
if(STATECAST_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  target_compile_options(statecast_shared INTERFACE ${sanitizers} -O1 -g -fno-omit-frame-pointer)
  target_link_options(statecast_shared INTERFACE ${sanitizers})
endif()

include(native/shared/cuda.cmake)

# statecast_module(name package sources... [KERNELS sources...] [DEVICE sources...])
# Builds the extension module `package.name`. KERNELS are compiled once for each instruction set:
# see native/shared/isa.h. DEVICE sources are compiled for the emulated device, and by nvcc if there
# is one: see native/shared/device.h.
function(statecast_module name package)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "KERNELS;DEVICE")
  pybind11_add_module(${name} NO_EXTRAS ${arg_UNPARSED_ARGUMENTS} ${arg_KERNELS})
  target_link_libraries(${name} PRIVATE statecast_shared)
  foreach(set IN LISTS STATECAST_WIDE_SETS)
    add_library(${name}_${set} OBJECT ${arg_KERNELS})
    target_compile_definitions(${name}_${set} PRIVATE STATECAST_TARGET_${set})
    target_link_libraries(${name}_${set} PRIVATE statecast_shared)
    target_link_libraries(${name} PRIVATE ${name}_${set})
  endforeach()
  if(arg_DEVICE)
    add_library(${name}_emulated OBJECT ${arg_DEVICE}
                ${PROJECT_SOURCE_DIR}/native/shared/emulated_device.cpp)
    target_compile_definitions(${name}_emulated PRIVATE STATECAST_TARGET_DEVICE)
    target_link_libraries(${name}_emulated PRIVATE statecast_shared)
    target_link_libraries(${name} PRIVATE ${name}_emulated)
    statecast_add_cuda(${name} ${arg_DEVICE})
  endif()
  install(TARGETS ${name} LIBRARY DESTINATION ${package} COMPONENT ${name})
endfunction()

add_subdirectory(native/census)
add_subdirectory(native/projector)
add_subdirectory(native/marcher)

# An editable install reads these from the source tree, where a copy would go stale.
if(NOT SKBUILD_STATE STREQUAL "editable")
  install(FILES proto/statecast/v1/wire.proto DESTINATION statecast/data/proto/statecast/v1)
  install(DIRECTORY engine_adapters/godot/addons DESTINATION statecast/data/godot)
  install(DIRECTORY engine_adapters/unreal/Statecast DESTINATION statecast/data/unreal)
  install(FILES examples/worlds/squad.yaml DESTINATION statecast/data)
endif()
