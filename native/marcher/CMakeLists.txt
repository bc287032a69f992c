statecast_module(_marcher statecast_neural bindings.cpp stage.cpp KERNELS draw.cpp correct.cpp)
