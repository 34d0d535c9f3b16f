// Hands a native array to Python as a memoryview, with no copy.
#pragma once

#include <nanobind/nanobind.h>

#include <utility>

namespace spoke::binding {

namespace nb = nanobind;

// `kFormat` is the item's code in the struct module.
template <typename Container, char kFormat>
class ExportedArray {
 public:
  static void bind(nb::module_& module, const char* name) {
    static PyType_Slot slots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)},
                                  {0, nullptr}};
    nb::class_<ExportedArray>(module, name, nb::type_slots(slots));
  }

  static nb::object view(Container items) {
    const nb::object owner = nb::cast(ExportedArray(std::move(items)));
    PyObject* memory = PyMemoryView_FromObject(owner.ptr());
    if (memory == nullptr) {
      throw nb::python_error();
    }
    return nb::steal(memory);
  }

 private:
  explicit ExportedArray(Container items)
      : items_(std::move(items)), count_(static_cast<Py_ssize_t>(items_.size())) {}

  static int get_buffer(PyObject* owner, Py_buffer* buffer, int flags) {
    static char format[] = {kFormat, '\0'};
    static Py_ssize_t item_size = sizeof(*std::declval<Container>().data());
    if (!nb::inst_ready(owner)) {
      buffer->obj = nullptr;
      PyErr_SetString(PyExc_BufferError, "the array is not initialized");
      return -1;
    }
    ExportedArray& self = *nb::inst_ptr<ExportedArray>(owner);
    const Py_ssize_t bytes = self.count_ * item_size;
    if (PyBuffer_FillInfo(buffer, owner, self.items_.data(), bytes, 0, flags) != 0) {
      return -1;
    }
    if (buffer->format != nullptr && buffer->shape != nullptr) {
      buffer->format = format;
      buffer->itemsize = item_size;
      buffer->shape = &self.count_;
    }
    return 0;
  }

  Container items_;
  Py_ssize_t count_;
};

}  // namespace spoke::binding
