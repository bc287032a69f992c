// Counts the items of a protobuf message without building it. Two bytes can stand for a struct of a
// hundred, so the size of a message does not bound the memory that parsing it takes.
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace {

// A schema has a row of kFields bytes for each type of message. A field's byte is one of these, or
// kFirstType plus the row of its own type.
constexpr size_t kFields = 32;
enum Role : uint8_t { kSingle, kItem, kPackedVarints, kFirstType };
constexpr int kDeepest = 32;

uint64_t take_varint(std::string_view& rest) {
  uint64_t value = 0;
  for (int shift = 0; shift < 70 && !rest.empty(); shift += 7) {
    const uint8_t byte = rest.front();
    rest.remove_prefix(1);
    value |= uint64_t{byte & 127u} << shift;
    if (byte < 128) break;
  }
  return value;
}

// Malformed bytes are counted as best they can be. The parser refuses them.
uint64_t count(std::string_view rest, std::string_view schema, size_t row, int depth) {
  uint64_t items = 0;
  while (!rest.empty()) {
    const uint64_t tag = take_varint(rest), number = tag >> 3, type = tag & 7;
    const bool is_known = number < kFields && row < schema.size() / kFields;
    const uint8_t role = is_known ? uint8_t(schema[row * kFields + number]) : uint8_t{kSingle};
    if (type == 0) take_varint(rest);
    const uint64_t size = type == 2 ? take_varint(rest) : type == 1 ? 8 : type == 5 ? 4 : 0;
    const std::string_view body = rest.substr(0, std::min<uint64_t>(size, rest.size()));
    rest.remove_prefix(body.size());
    items += role != kSingle;
    if (type == 2 && role == kPackedVarints) {
      items += std::ranges::count_if(body, [](uint8_t byte) { return byte < 128; });
    } else if (type == 2 && role >= kFirstType && depth < kDeepest) {
      items += count(body, schema, role - kFirstType, depth + 1);
    }
  }
  return items;
}

PyObject* count_items(PyObject*, PyObject* arguments) {
  const char *data, *schema;
  Py_ssize_t data_size, schema_size;
  if (!PyArg_ParseTuple(arguments, "y#y#", &data, &data_size, &schema, &schema_size))
    return nullptr;
  return PyLong_FromUnsignedLongLong(
      count({data, size_t(data_size)}, {schema, size_t(schema_size)}, 0, 0));
}

PyMethodDef methods[] = {{"count_items", count_items, METH_VARARGS, nullptr}, {}};
PyModuleDef module = {PyModuleDef_HEAD_INIT, "_census", nullptr, 0, methods, {}, {}, {}, {}};

}  // namespace

PyMODINIT_FUNC PyInit__census() { return PyModuleDef_Init(&module); }
