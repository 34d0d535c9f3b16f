// Carries text, bytes and ids between Python and the core.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <string>

#include "tokenizer.hpp"

namespace spoke::binding {

namespace nb = nanobind;

inline nb::object checked(PyObject* result) {
  if (result == nullptr) {
    throw nb::python_error();
  }
  return nb::steal(result);
}

// The bytes belong to `text`.
inline std::string_view utf8(nb::handle text) {
  if (!PyUnicode_Check(text.ptr())) {
    const std::string message =
        std::string("a text must be a str, not ") + nb::inst_name(text).c_str();
    throw nb::type_error(message.c_str());
  }
  Py_ssize_t size;
  const char* data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (data == nullptr) {
    throw nb::python_error();
  }
  return {data, static_cast<size_t>(size)};
}

inline nb::object to_str(std::string_view bytes) {
  return checked(PyUnicode_DecodeUTF8(bytes.data(), bytes.size(), "replace"));
}

template <typename Items>
nb::bytes to_bytes(const Items& items) {
  return nb::bytes(items.data(), items.size() * sizeof *items.data());
}

// `make(index)` returns an item.
template <typename Make>
nb::object make_list(size_t size, Make make) {
  nb::object list = checked(PyList_New(size));
  for (size_t index = 0; index < size; ++index) {
    PyList_SetItem(list.ptr(), index, nb::object(make(index)).release().ptr());
  }
  return list;
}

// Holds an object's buffer, so that the core can point into it.
class Borrowed {
 public:
  explicit Borrowed(nb::handle object) {
    if (PyObject_GetBuffer(object.ptr(), &buffer_, PyBUF_SIMPLE) != 0) {
      throw nb::python_error();
    }
  }
  Borrowed(const Borrowed&) = delete;
  ~Borrowed() { PyBuffer_Release(&buffer_); }

  std::string_view bytes() const {
    return {static_cast<const char*>(buffer_.buf), static_cast<size_t>(buffer_.len)};
  }

  template <typename T>
  std::span<const T> items() const {
    return {static_cast<const T*>(buffer_.buf), buffer_.len / sizeof(T)};
  }

 private:
  Py_buffer buffer_;
};

// Below this many bytes or ids, handing over the GIL costs more than the work does.
constexpr size_t kSmallWork = 1024;

template <typename Work>
auto without_gil_if(bool is_worth_it, Work work) {
  std::optional<nb::gil_scoped_release> released;
  if (is_worth_it) {
    released.emplace();
  }
  return work();
}

// What a _core.Tokenizer holds.
const core::Tokenizer& core_of(nb::handle tokenizer);
core::Analysis analysis_of(nb::handle tokenizer, nb::handle text);

void define_tokenizer(nb::module_& module);
void define_token_lists(nb::module_& module);
void define_steps(nb::module_& module);
void define_training(nb::module_& module);
void define_vocabulary(nb::module_& module);

}  // namespace spoke::binding
