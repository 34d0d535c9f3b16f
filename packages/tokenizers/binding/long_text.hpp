// Turns a long str into UTF-8 part by part, so that other threads need not wait for all of it.
#pragma once

#include "batch.hpp"
#include "values.hpp"

namespace spoke::binding {

inline nb::bytes utf8_between(nb::handle text, size_t begin, size_t end) {
  const nb::object slice = checked(PyUnicode_Substring(text.ptr(), begin, end));
  PyObject* bytes = PyUnicode_AsUTF8String(slice.ptr());
  if (bytes == nullptr && PyErr_ExceptionMatches(PyExc_UnicodeEncodeError)) {
    PyErr_Clear();
    utf8(text);  // It fails too, and names the surrogate's place in the whole text.
  }
  return nb::steal<nb::bytes>(checked(bytes).release());
}

// `parts` keeps the bytes that `text` does not.
inline void add_in_parts(core::Batch& batch, const core::Cuts& cuts, nb::handle text,
                         std::vector<nb::object>& parts) {
  constexpr size_t kPart = 16 << 10;
  constexpr size_t kWindow = 512;
  size_t length = PyUnicode_Check(text.ptr()) ? PyUnicode_GetLength(text.ptr()) : 0;
  if (length > 2 * kPart && nb::bool_(nb::handle(&PyUnicode_Type).attr("isascii")(text))) {
    length = 0;  // Python holds it as UTF-8 already.
  }
  size_t begin = 0;
  const auto add_up_to = [&](size_t end) {
    const nb::bytes part = utf8_between(text, std::exchange(begin, end), end);
    parts.push_back(part);
    batch.add({part.c_str(), part.size()}, end == length);
  };
  for (size_t from = kPart; from + kPart < length; from += kPart) {
    const nb::bytes window = utf8_between(text, from, from + kWindow);
    const std::string_view bytes(window.c_str(), window.size());
    if (const size_t cut = cuts.next(bytes, 0); cut < bytes.size()) {
      add_up_to(from + core::count_chars(bytes.substr(0, cut)));
    }
  }
  if (begin == 0) {
    batch.add(utf8(text), true);
  } else {
    add_up_to(length);
  }
}

}  // namespace spoke::binding
