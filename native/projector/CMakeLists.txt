statecast_module(_projector statecast
  bindings.cpp build_bvh.cpp paint.cpp project.cpp surface_maps.cpp
  KERNELS draw_tile.cpp)
