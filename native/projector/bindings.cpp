#include <pybind11/pybind11.h>
PYBIND11_MODULE(_projector, m) { m.doc() = "Projector"; }
