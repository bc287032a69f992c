statecast_module(_projector statecast
  build_bvh.cpp paint.cpp project.cpp bindings.cpp
  KERNELS deal_run.cpp draw_tile.cpp
  DEVICE draw_on_device.cpp)
# It holds no hot loop, and would be the slowest file to compile.
set_source_files_properties(bindings.cpp PROPERTIES COMPILE_OPTIONS -O1)
