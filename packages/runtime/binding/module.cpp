// The extension: the shipped C++ wrapper, without the GIL.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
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
using Matrix = nb::ndarray<float, nb::ndim<2>, nb::c_contig>;
using Strided = nb::ndarray<const float, nb::ndim<2>>;
using Layers = nb::ndarray<const float, nb::ndim<3>, nb::c_contig>;
// For each row, that many whole numbers.
template <int kCount>
using Each = std::optional<nb::ndarray<const int32_t, nb::shape<-1, kCount>, nb::c_contig>>;
using Clock = std::chrono::steady_clock;

// Where there is no GIL, this guards every sequence that is not in a pass.
nb::ft_mutex sequences_mutex;

struct Sequence {
  template <typename Call>
  auto use(Call call) {
    const nb::ft_lock_guard lock(sequences_mutex);
    require_idle();
    return call(sequence);
  }

  void require_idle() const {
    if (is_in_pass) {
      throw std::runtime_error("this generator is in use by another thread");
    }
  }

  runtime::Sequence sequence;
  size_t width;
  bool is_in_pass = false;
};

// Keeps other threads from the sequences of a pass.
class Claim {
 public:
  explicit Claim(std::span<Sequence* const> sequences) : sequences_(sequences) {
    const nb::ft_lock_guard lock(sequences_mutex);
    std::ranges::for_each(sequences, &Sequence::require_idle);
    mark(true);
  }

  ~Claim() {
    const nb::ft_lock_guard lock(sequences_mutex);
    mark(false);
  }

 private:
  void mark(bool is_in_pass) {
    for (Sequence* sequence : sequences_) {
      sequence->is_in_pass = is_in_pass;
    }
  }

  std::span<Sequence* const> sequences_;
};

void require_match(bool matches) {
  if (!matches) {
    throw nb::value_error("the shapes of the arrays do not match the model or each other");
  }
}

template <typename Array>
const int32_t* one_for_each_row(const Array& array, size_t rows) {
  require_match(!array || array->shape(0) == rows);
  return array ? array->data() : nullptr;
}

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

  // Calls work(interrupt, argument) without the GIL.
  template <typename Work>
  static void during(Work work) {
    Signals signals;
    try {
      const nb::gil_scoped_release release;
      work(interrupt, &signals);
    } catch (...) {
      if (signals.raised) {
        throw std::move(*signals.raised);
      }
      throw;
    }
  }

  Clock::time_point checked = Clock::now();
  std::optional<nb::python_error> raised;
};

// Sequence i takes the next counts[i] of `ids`, and gives the next rows[i] of `logits`.
void forward(runtime::Model& model, const std::vector<Sequence*>& sequences, const Ids& ids,
             const std::vector<uint32_t>& counts, const Matrix& logits,
             const std::vector<uint32_t>& rows) {
  std::vector<spoke_step> steps;
  size_t id = 0, row = 0;
  for (size_t index = 0; index < sequences.size() && sequences[index]; ++index) {
    steps.push_back({sequences[index]->sequence.get(), ids.data() + id, counts.at(index),
                     logits.data() + row * logits.shape(1), rows.at(index)});
    id += counts[index];
    row += rows[index];
  }
  require_match(steps.size() == sequences.size() && id == ids.size() && row == logits.shape(0) &&
                logits.shape(1) == model.vocabulary_size());
  const Claim claim(sequences);
  Signals::during(
      [&](auto interrupt, void* argument) { model.forward(steps, interrupt, argument); });
}

void insert(Sequence& self, size_t position, const Layers& rows, const Each<3>& places,
            bool is_joint) {
  require_match(rows.shape(2) == self.width);
  const spoke_embeddings embeddings = {rows.data(), rows.shape(1), rows.shape(0),
                                       one_for_each_row(places, rows.shape(1)), is_joint};
  self.use([&](auto& sequence) { sequence.insert(position, embeddings); });
}

void attend_to(Sequence& self, const Matrix& rows) {
  require_match(rows.shape(1) == self.width);
  Sequence* const claimed[] = {&self};
  const Claim claim(claimed);
  const nb::gil_scoped_release release;
  self.sequence.attend_to(rows.data(), rows.shape(0));
}

void encode(runtime::Encoder& encoder, const Matrix& rows, size_t first_layer, size_t end_layer,
            const Each<2>& spans, const Each<3>& places) {
  require_match(rows.shape(1) == encoder.width());
  const size_t count = rows.shape(0);
  const spoke_encoding job = {rows.data(),
                              count,
                              first_layer,
                              end_layer,
                              one_for_each_row(spans, count),
                              one_for_each_row(places, count)};
  Signals::during([&](auto interrupt, void* argument) { encoder.run(job, interrupt, argument); });
}

void apply_stage(runtime::Encoder& encoder, const char* stage, const Strided& in,
                 const Matrix& out) {
  require_match(in.stride(0) >= 0 && in.stride(1) == 1 && in.shape(0) == out.shape(0) &&
                encoder.stage_width(stage, in.shape(1)) == out.shape(1));
  const nb::gil_scoped_release release;
  encoder.apply(stage, in.data(), in.stride(0), in.shape(0), out.data());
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
      .def_prop_ro("short_rope_length", &runtime::Model::short_rope_length)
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
            new (self) Sequence{runtime::Sequence(model, adapter), model.width()};
          },
          "model"_a, "adapter"_a.none() = nb::none())
      .def("__len__",
           [](Sequence& self) { return self.use([](auto& own) { return own.length(); }); })
      .def("copy",
           [](Sequence& self) {
             return self.use([&](auto& own) { return Sequence{own, self.width}; });
           })
      .def("truncate", [](Sequence& self,
                          size_t length) { self.use([&](auto& own) { own.truncate(length); }); })
      .def(
          "common_prefix",
          [](Sequence& self, const Ids& ids) {
            return self.use([&](auto& own) { return own.common_prefix({ids.data(), ids.size()}); });
          })
      .def("insert", insert, "position"_a, "rows"_a, "places"_a.none(), "is_joint"_a)
      .def("attend_to", attend_to);

  nb::class_<runtime::Encoder>(module, "Encoder")
      .def(
          "__init__",
          [](runtime::Encoder* encoder, const Bytes& file, size_t threads) {
            const nb::gil_scoped_release release;
            new (encoder) runtime::Encoder(file.data(), file.size(), threads);
          },
          "file"_a.noconvert(), "threads"_a, nb::keep_alive<1, 2>())
      .def_prop_ro("layers", &runtime::Encoder::layers)
      .def("run", encode, "rows"_a.noconvert(), "first_layer"_a, "end_layer"_a, "spans"_a.none(),
           "places"_a.none())
      .def("stage_width", &runtime::Encoder::stage_width)
      .def("apply", apply_stage, "stage"_a, "rows"_a, "out"_a.noconvert());
}
