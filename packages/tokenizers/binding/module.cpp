// The extension module spoke_tokenizers._core. Its types are in _core.pyi.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstring>
#include <optional>
#include <spoke/tokenizers.hpp>
#include <string>

#include "exported_array.hpp"

namespace spoke::binding {
namespace {

using Ids = ExportedArray<Array<uint32_t>, 'I'>;
using Starts = ExportedArray<std::vector<int64_t>, 'q'>;
using AddedTokenRow = std::tuple<nb::str, nb::bytes, uint32_t, uint32_t>;

// Below this many bytes or ids, handing over the GIL costs more than the work does.
constexpr size_t kSmallWork = 1024;

template <typename Work>
auto without_gil_if_large(size_t size, Work work) {
  std::optional<nb::gil_scoped_release> released;
  if (size >= kSmallWork) {
    released.emplace();
  }
  return work();
}

nb::object checked(PyObject* result) {
  if (result == nullptr) {
    throw nb::python_error();
  }
  return nb::steal(result);
}

// The bytes belong to `text`.
spoke_text utf8(nb::handle text) {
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

// A bytes object promises no alignment, so its items are copied out.
template <typename T>
std::vector<T> unpack(const nb::bytes& table) {
  if (table.size() % sizeof(T) != 0) {
    throw nb::value_error("a table ends in the middle of an item");
  }
  std::vector<T> items(table.size() / sizeof(T));
  if (!items.empty()) {
    std::memcpy(items.data(), table.c_str(), table.size());
  }
  return items;
}

void construct(Tokenizer* self, nb::bytes token_bytes, nb::bytes token_offsets, nb::bytes byte_ids,
               nb::bytes merges, uint32_t split, bool add_prefix_space) {
  const auto offset_items = unpack<uint32_t>(token_offsets);
  const auto byte_id_items = unpack<uint32_t>(byte_ids);
  const auto merge_items = unpack<spoke_merge>(merges);
  new (self) Tokenizer(spoke_tables{
      .token_bytes = {token_bytes.c_str(), token_bytes.size()},
      .token_offsets = offset_items.data(),
      .token_offset_count = offset_items.size(),
      .byte_ids = byte_id_items.data(),
      .byte_id_count = byte_id_items.size(),
      .merges = merge_items.data(),
      .merge_count = merge_items.size(),
      .split = split,
      .add_prefix_space = add_prefix_space,
  });
}

Tokenizer with_added_tokens(const Tokenizer& self, const std::vector<AddedTokenRow>& rows) {
  std::vector<spoke_added_token> tokens;
  for (const auto& [content, decoded, id, flags] : rows) {
    tokens.push_back({utf8(content), {decoded.c_str(), decoded.size()}, id, flags});
  }
  return self.with_added_tokens(tokens);
}

nb::object encode(const Tokenizer& self, nb::handle text) {
  const spoke_text bytes = utf8(text);
  return Ids::view(without_gil_if_large(bytes.size, [&] { return self.encode(bytes); }));
}

// Unlike a list, a tuple keeps its texts alive whatever other threads do meanwhile.
nb::tuple encode_batch(const Tokenizer& self, const nb::tuple& texts, size_t threads) {
  std::vector<spoke_text> views;
  views.reserve(texts.size());
  size_t bytes = 0;
  for (const nb::handle text : texts) {
    views.push_back(utf8(text));
    bytes += views.back().size;
  }
  Batch batch = without_gil_if_large(bytes, [&] { return self.encode_batch(views, threads); });
  return nb::make_tuple(Ids::view(std::move(batch.ids)), Starts::view(std::move(batch.starts)));
}

uint32_t to_id(nb::handle item) {
  int overflow;
  const long long id = PyLong_AsLongLongAndOverflow(item.ptr(), &overflow);
  if (id == -1 && PyErr_Occurred()) {
    throw nb::python_error();
  }
  if (id < 0 || id >= SPOKE_ID_LIMIT) {
    const std::string message =
        std::string("id ") + nb::str(item).c_str() + " is not in the vocabulary";
    throw nb::value_error(message.c_str());
  }
  return static_cast<uint32_t>(id);
}

nb::object decode(const Tokenizer& self, nb::handle items, bool skip_special_tokens) {
  std::vector<uint32_t> ids;
  for (const nb::handle item : items) {
    ids.push_back(to_id(item));
  }
  const Array<char> bytes =
      without_gil_if_large(ids.size(), [&] { return self.decode(ids, skip_special_tokens); });
  return checked(PyUnicode_DecodeUTF8(bytes.data(), bytes.size(), "replace"));
}

nb::list segment(const Tokenizer& self, nb::handle text) {
  const spoke_text bytes = utf8(text);
  nb::list segments;
  for (const spoke_segment& part : self.segment(bytes)) {
    const nb::str content(bytes.data + part.begin, part.end - part.begin);
    segments.append(nb::make_tuple(content, part.id != SPOKE_NO_ID));
  }
  return segments;
}

void define(nb::module_& module) {
  using namespace nb::literals;

  module.attr("ID_LIMIT") = SPOKE_ID_LIMIT;
  module.attr("SPLIT_NONE") = int{SPOKE_SPLIT_NONE};
  module.attr("SPLIT_GPT2") = int{SPOKE_SPLIT_GPT2};
  module.attr("ADDED_SINGLE_WORD") = int{SPOKE_ADDED_SINGLE_WORD};
  module.attr("ADDED_LSTRIP") = int{SPOKE_ADDED_LSTRIP};
  module.attr("ADDED_RSTRIP") = int{SPOKE_ADDED_RSTRIP};
  module.attr("ADDED_NORMALIZED") = int{SPOKE_ADDED_NORMALIZED};
  module.attr("ADDED_SPECIAL") = int{SPOKE_ADDED_SPECIAL};

  module.def("active_isa", active_isa,
             "The instruction set in use: the one that SPOKE_ISA names, or else the fastest.");
  module.def("supported_isas", supported_isas,
             "The instruction sets that this CPU has kernels for, from the slowest.");

  Ids::bind(module, "_Ids");
  Starts::bind(module, "_Starts");
  nb::class_<Tokenizer>(module, "Tokenizer")
      .def("__init__", construct, "token_bytes"_a, "token_offsets"_a, "byte_ids"_a, "merges"_a,
           "split"_a, "add_prefix_space"_a)
      .def("with_added_tokens", with_added_tokens)
      .def("encode", encode, nb::arg().none())
      .def("encode_batch", encode_batch)
      .def("decode", decode, nb::arg().none(), nb::arg())
      .def("segment", segment)
      .def("reset_cache", &Tokenizer::reset_cache);
}

}  // namespace
}  // namespace spoke::binding

NB_MODULE(_core, module) {
  // A tokenizer that a daemon thread still holds at exit is not a leak to warn users about.
  nanobind::set_leak_warnings(false);
  spoke::binding::define(module);
}
