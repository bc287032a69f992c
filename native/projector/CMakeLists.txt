statecast_module(_projector statecast bindings.cpp)
