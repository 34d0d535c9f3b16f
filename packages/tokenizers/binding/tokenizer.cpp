// The model and the tokenizer.
#include "batch.hpp"
#include "compiled_file.hpp"
#include "exported_array.hpp"
#include "long_text.hpp"
#include "packed_ids.hpp"
#include "python_hooks.hpp"

namespace spoke::binding {
namespace {

using Ids = ExportedArray<core::Buffer<uint32_t>, 'I'>;
using Starts = ExportedArray<std::vector<int64_t>, 'q'>;

// With `known`, it drops the ids that this tokenizer lacks.
core::Buffer<uint32_t> ids_from_python(nb::handle items, const core::Tokenizer* known) {
  core::Buffer<uint32_t> ids;
  const auto add = [&](nb::handle item) {
    int overflow;
    const long long id = PyLong_AsLongLongAndOverflow(item.ptr(), &overflow);
    if (known != nullptr && id >= 0 &&
        (id >= core::kIdLimit || !known->has(static_cast<uint32_t>(id)))) {
      return;
    }
    if (id < 0 || id >= core::kIdLimit) {
      if (PyErr_Occurred()) {
        throw nb::python_error();
      }
      throw std::invalid_argument(std::string("id ") + nb::str(item).c_str() +
                                  " is not in the vocabulary");
    }
    ids.push(static_cast<uint32_t>(id));
  };
  // An item's __index__ could change a list, but not this copy.
  const nb::tuple copy = nb::steal<nb::tuple>(checked(PySequence_Tuple(items.ptr())).release());
  ids.room_for(copy.size());
  for (const nb::handle item : copy) {
    add(item);
  }
  return ids;
}

struct PyModel {
  PyModel(nb::handle description_row, nb::handle tables_row)
      : description(description_row),
        tables(tables_row),
        engine(description.bytes(), tables.bytes()) {}

  // Returns the ids, and the span of each in bytes.
  nb::tuple tokenize(nb::handle word) const {
    core::Buffer<uint32_t> ids;
    core::Buffer<core::Span> spans;
    core::Output out{.ids = &ids, .spans = &spans};
    if (const std::string_view bytes = utf8(word); !bytes.empty()) {
      engine.model().tokenize(bytes, out);
    }
    return nb::make_tuple(id_list(ids), span_list(spans));
  }

  Borrowed description;
  Borrowed tables;
  core::Engine engine;
};

class PyTokenizer {
 public:
  PyTokenizer(const PyModel& model, nb::handle program, nb::tuple functions)
      : model_(model),
        program_(program),
        hooks_(std::move(functions)),
        tokenizer_(model.engine, program_.bytes(), &hooks_) {}

  // Returns an instance of `type`, which keeps the plan.
  nb::object encode(nb::handle text, nb::handle type, nb::handle plan, nb::handle frame) const {
    const std::string_view bytes = utf8(text);
    int64_t starts[2];
    const core::Buffer<uint32_t> ids =
        run(bytes.size(), [&] { return encode_batch(tokenizer_, {&bytes, 1}, {}, starts); });
    return pack_encoding(type, plan, frame, text, to_bytes(ids));
  }

  // Unlike a list, a tuple keeps its texts alive whatever other threads do meanwhile.
  nb::tuple encode_all(const nb::tuple& texts, size_t threads, bool continues) const {
    size_t characters = 0;
    for (const nb::handle text : texts) {
      characters += PyUnicode_Check(text.ptr()) ? PyUnicode_GetLength(text.ptr()) : 0;
    }
    const core::BatchOptions options = {hooks_.is_empty() ? threads : 1, false, continues};
    std::vector<int64_t> starts(texts.size() + 1);
    std::vector<nb::object> parts;
    core::Batch batch(tokenizer_, characters, options, starts.data());
    for (const nb::handle text : texts) {
      add_in_parts(batch, tokenizer_.cuts, text, parts);
    }
    core::Buffer<uint32_t> ids = run(characters, [&] { return batch.finish(); });
    ids.trim();
    return nb::make_tuple(Ids::view(std::move(ids)), Starts::view(std::move(starts)));
  }

  core::Analysis analysis(nb::handle text) const {
    const std::string_view bytes = utf8(text);
    return run(bytes.size(), [&] { return tokenizer_.analyze(bytes); });
  }

  // Returns the ids, offsets and words; (index, text) for some tokens; and the padded ones.
  nb::tuple analyze(nb::handle text) const {
    const core::Analysis found = analysis(text);
    const auto surface_at = [&](size_t index) {
      const core::Analysis::Surface& surface = found.surfaces[index];
      return nb::make_tuple(surface.index, to_str(surface.text));
    };
    const auto word_at = [&](size_t index) { return nb::int_(found.words[index]); };
    return nb::make_tuple(id_list(found.ids), span_list(found.offsets),
                          make_list(found.words.size(), word_at),
                          make_list(found.surfaces.size(), surface_at), id_list(found.padded));
  }

  template <bool kDropsUnknown>
  nb::object decode(nb::handle items, bool skip_special_tokens, bool raw) const {
    const core::Buffer<uint32_t> ids =
        ids_from_python(items, kDropsUnknown ? &tokenizer_ : nullptr);
    const core::Buffer<char> bytes =
        run(ids.size() / 4, [&] { return tokenizer_.decode(ids, skip_special_tokens, raw); });
    return raw ? nb::object(to_bytes(bytes)) : to_str(view(bytes));
  }

  // In characters; the text's length if there is none.
  size_t first_cut(nb::handle text) const {
    const std::string_view bytes = utf8(text);
    return core::count_chars(bytes.substr(0, tokenizer_.cuts.next(bytes, 0)));
  }

  nb::bytes compile(nb::handle description) const {
    const core::Buffer<char> tables = model_.engine.tables().as_row();
    return to_bytes(core::write_compiled(
        {utf8(description), model_.description.bytes(), view(tables), program_.bytes()}));
  }

  const core::Tokenizer& inner() const { return tokenizer_; }

 private:
  template <typename Work>
  std::invoke_result_t<Work> run(size_t size, Work work) const {
    return without_gil_if(size >= kSmallWork && hooks_.is_empty(), work);
  }

  const PyModel& model_;
  Borrowed program_;
  PythonHooks hooks_;
  core::Tokenizer tokenizer_;
};

// Returns where the description, the model and the tables lie.
nb::tuple open_compiled(nb::handle content) {
  const Borrowed borrowed(content);
  const core::CompiledFile parts = core::read_compiled(borrowed.bytes());
  const auto place = [&](std::string_view part) {
    const size_t begin = part.data() - borrowed.bytes().data();
    return nb::slice(begin, begin + part.size());
  };
  return nb::make_tuple(place(parts.description), place(parts.model), place(parts.tables));
}

}  // namespace

const core::Tokenizer& core_of(nb::handle tokenizer) {
  return nb::cast<const PyTokenizer&>(tokenizer).inner();
}

core::Analysis analysis_of(nb::handle tokenizer, nb::handle text) {
  return nb::cast<const PyTokenizer&>(tokenizer).analysis(text);
}

void define_tokenizer(nb::module_& module) {
  Ids::bind(module, "_Ids");
  Starts::bind(module, "_Starts");
  nb::class_<PyModel>(module, "Model")
      .def(nb::init<nb::handle, nb::handle>())
      .def("tokenize", &PyModel::tokenize)
      .def("reset_cache", [](const PyModel& model) { model.engine.reset_cache(); });
  nb::class_<PyTokenizer>(module, "Tokenizer")
      .def(nb::init<const PyModel&, nb::handle, nb::tuple>(), nb::keep_alive<1, 2>())
      .def("encode", &PyTokenizer::encode, nb::arg().none(), nb::arg(), nb::arg(), nb::arg())
      .def("encode_all", &PyTokenizer::encode_all)
      .def("analyze", &PyTokenizer::analyze, nb::arg().none())
      .def("decode", &PyTokenizer::decode<false>, nb::arg().none(), nb::arg(), nb::arg())
      .def("decode_known", &PyTokenizer::decode<true>, nb::arg().none(), nb::arg(), nb::arg())
      .def("first_cut", &PyTokenizer::first_cut)
      .def("compile", &PyTokenizer::compile);
  module.def("open_compiled", open_compiled);
  module.def("checksum", [](nb::handle bytes) { return core::checksum(Borrowed(bytes).bytes()); });
  define_packed_ids(module);
}

}  // namespace spoke::binding
