statecast_module(_marcher statecast_neural
  bend.cpp bindings.cpp bricks.cpp dress.cpp read_kit.cpp read_look.cpp read_skin.cpp skin.cpp
  staging.cpp upload.cpp
  KERNELS draw.cpp correct.cpp light.cpp
  DEVICE draw_on_device.cpp)
# These hold no hot loop, and would be the slowest files to compile.
set_source_files_properties(bindings.cpp read_kit.cpp read_look.cpp upload.cpp
                            PROPERTIES COMPILE_OPTIONS -O1)
