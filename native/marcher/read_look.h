// A look from Python. Every size and index is checked here.
#pragma once

#include <pybind11/pybind11.h>

#include "marcher/look.h"

namespace statecast {

// From a `Look` of statecast_neural/look/model.py, and what `read_kit` takes or None.
void read_look(pybind11::handle source, pybind11::handle kit, Look& look);

}  // namespace statecast
