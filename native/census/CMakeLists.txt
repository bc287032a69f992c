pybind11_add_module(_census NO_EXTRAS census.cpp)
target_link_libraries(_census PRIVATE statecast_shared)
target_compile_options(_census PRIVATE -O1)
install(TARGETS _census LIBRARY DESTINATION statecast COMPONENT _census)
