# The engine-free core, for any C++ engine. Unreal builds the same files by itself.
cmake_minimum_required(VERSION 3.18...3.30)
project(statecast_core LANGUAGES CXX)

find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS Source/Statecast/Core/statecast/*.cpp)
add_library(statecast_core STATIC ${sources})
add_library(statecast::core ALIAS statecast_core)
set_target_properties(statecast_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(statecast_core PUBLIC cxx_std_17)
target_include_directories(statecast_core PUBLIC Source/Statecast/Core)
target_link_libraries(statecast_core PUBLIC Threads::Threads $<$<PLATFORM_ID:Windows>:ws2_32>)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  add_executable(statecast_example Example/crate.cpp)
  target_link_libraries(statecast_example PRIVATE statecast::core)
endif()
