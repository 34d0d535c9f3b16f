// The extension: the shipped C++ wrapper, without the GIL.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <cstring>
#include <optional>

#include "spoke/runtime.hpp"

namespace nb = nanobind;
namespace runtime = spoke::runtime;
using namespace nb::literals;

namespace {

using Bytes = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig>;
using Ids = nb::ndarray<const int32_t, nb::ndim<1>, nb::c_contig>;
using Row = nb::ndarray<const float, nb::ndim<1>, nb::c_contig>;
using Logits = nb::ndarray<float, nb::ndim<2>, nb::c_contig>;
using Clock = std::chrono::steady_clock;

struct Sequence {
  runtime::Sequence& get() {
    if (is_in_pass) {
      throw std::runtime_error("this generator is in use by another thread");
    }
    return sequence;
  }

  runtime::Sequence sequence;
  // Only read and written with the GIL.
  bool is_in_pass = false;
};

// Lets Python handle its signals now and then, and keeps what a handler raises.
struct Signals {
  static int interrupt(void* argument) {
    Signals& signals = *static_cast<Signals*>(argument);
    if (Clock::now() - signals.checked < std::chrono::milliseconds(50)) {
      return 0;
    }
    const nb::gil_scoped_acquire acquire;
    signals.checked = Clock::now();
    if (PyErr_CheckSignals() != 0) {
      signals.raised.emplace();
    }
    return signals.raised.has_value();
  }

  Clock::time_point checked = Clock::now();
  std::optional<nb::python_error> raised;
};

// Sequence i takes the next counts[i] of `ids`, and gives the next rows[i] of `logits`.
void forward(runtime::Model& model, const std::vector<Sequence*>& sequences, const Ids& ids,
             const std::vector<uint32_t>& counts, const Logits& logits,
             const std::vector<uint32_t>& rows) {
  std::vector<spoke_step> steps;
  size_t id = 0, row = 0;
  for (size_t index = 0; index < sequences.size() && sequences[index]; ++index) {
    steps.push_back({sequences[index]->get().get(), ids.data() + id, counts.at(index),
                     logits.data() + row * logits.shape(1), rows.at(index)});
    id += counts[index];
    row += rows[index];
  }
  if (steps.size() != sequences.size() || id != ids.size() || row != logits.shape(0) ||
      logits.shape(1) != model.vocabulary_size()) {
    throw nb::value_error("the arrays do not match the steps");
  }
  const auto mark = [&](bool is_in_pass) {
    for (Sequence* sequence : sequences) {
      sequence->is_in_pass = is_in_pass;
    }
  };
  Signals signals;
  mark(true);
  try {
    const nb::gil_scoped_release release;
    model.forward(steps, Signals::interrupt, &signals);
  } catch (...) {
    mark(false);
    if (signals.raised) {
      throw std::move(*signals.raised);
    }
    throw;
  }
  mark(false);
}

void translate(const std::exception_ptr& exception, void*) {
  try {
    std::rethrow_exception(exception);
  } catch (const runtime::Error& error) {
    const bool is_input = error.code == SPOKE_RUNTIME_ARGUMENT || error.code == SPOKE_RUNTIME_FILE;
    PyObject* kind = is_input ? PyExc_ValueError : PyExc_RuntimeError;
    // A damaged file's names may not be UTF-8.
    const nb::object message =
        nb::steal(PyUnicode_DecodeUTF8(error.what(), std::strlen(error.what()), "replace"));
    PyErr_SetObject(error.code == SPOKE_RUNTIME_MEMORY ? PyExc_MemoryError : kind, message.ptr());
  }
}

}  // namespace

NB_MODULE(_core, module) {
  nb::register_exception_translator(translate);

  module.def("supported_isas", [] {
    std::vector<const char*> names;
    while (const char* name = spoke_runtime_isa(names.size())) {
      names.push_back(name);
    }
    return names;
  });

  nb::class_<runtime::Model>(module, "Model")
      .def(
          "__init__",
          [](runtime::Model* model, const Bytes& file, size_t threads) {
            const nb::gil_scoped_release release;
            new (model) runtime::Model(file.data(), file.size(), threads);
          },
          "file"_a.noconvert(), "threads"_a, nb::keep_alive<1, 2>())
      .def_prop_ro("vocabulary_size", &runtime::Model::vocabulary_size)
      .def_prop_ro("context_length", &runtime::Model::context_length)
      .def_prop_ro("fixed_rope_length", &runtime::Model::fixed_rope_length)
      .def_prop_ro("cache_bytes_per_token", &runtime::Model::cache_bytes_per_token)
      .def_prop_ro("kernels", &runtime::Model::kernels)
      .def("forward", forward, "sequences"_a, "ids"_a, "counts"_a, "logits"_a.noconvert(), "rows"_a)
      .def("sample", [](const runtime::Model& model, const Row& logits, float temperature,
                        uint32_t top_k, float top_p, float min_p, double uniform) {
        return model.sample({logits.data(), logits.size()}, {temperature, top_k, top_p, min_p},
                            uniform);
      });

  nb::class_<runtime::Adapter>(module, "Adapter")
      .def("__init__",
           [](runtime::Adapter* adapter, const runtime::Model& model, const Bytes& file) {
             new (adapter) runtime::Adapter(model, file.data(), file.size());
           });

  nb::class_<Sequence>(module, "Sequence")
      .def(
          "__init__",
          [](Sequence* self, const runtime::Model& model, const runtime::Adapter* adapter) {
            new (self) Sequence{runtime::Sequence(model, adapter)};
          },
          "model"_a, "adapter"_a.none() = nb::none())
      .def("__len__", [](Sequence& self) { return self.get().length(); })
      .def("copy", [](Sequence& self) { return Sequence{self.get()}; })
      .def("truncate", [](Sequence& self, size_t length) { self.get().truncate(length); })
      .def("common_prefix", [](Sequence& self, const Ids& ids) {
        return self.get().common_prefix({ids.data(), ids.size()});
      });
}
