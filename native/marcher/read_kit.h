// A kit and a dressed shot from Python. Every size and index is checked here.
#pragma once

#include <pybind11/pybind11.h>

#include "marcher/staging.h"

namespace statecast {

// Both take what `LoadedKit` in statecast_neural/look/kit.py packs.
void read_kit(pybind11::handle source, Look& look);
void read_dressing(pybind11::handle arrays, const Look& look, ShotArrays& shot);

}  // namespace statecast
