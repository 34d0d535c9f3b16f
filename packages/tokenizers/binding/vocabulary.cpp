// The parts of loading a model that touch every token or merge.
#include <nanobind/stl/string_view.h>

#include "merges_text.hpp"
#include "model/ranked_tokens.hpp"
#include "values.hpp"

namespace spoke::binding {
namespace {

// Returns the first two fields of a vocabulary. None stands for an unused id.
nb::tuple pack_tokens(const nb::list& tokens) {
  core::Buffer<char> bytes;
  core::Buffer<uint32_t> offsets(1, 0);
  for (const nb::handle token : tokens) {
    bytes.append(token.is_none() ? "" : utf8(token));
    core::require(bytes.size() < UINT32_MAX, "the tokens must hold less than 4 GiB");
    offsets.push(static_cast<uint32_t>(bytes.size()));
  }
  bytes.push_copies(core::Vocabulary::kPadding, 0);
  return nb::make_tuple(to_bytes(bytes), to_bytes(offsets));
}

nb::object unpack_tokens(nb::handle row) {
  const Borrowed borrowed(row);
  core::FieldReader fields(borrowed.bytes());
  const auto vocabulary = core::Vocabulary::read(fields);
  return make_list(vocabulary.size(), [&](uint32_t id) {
    return vocabulary.has(id) ? to_str(vocabulary[id]) : nb::none();
  });
}

// A merge is two tokens, or one text with a space between them.
MergeParts parts_of(PyObject* merge) {
  if (PyUnicode_Check(merge)) {
    return split_merge(utf8(merge));
  }
  const bool is_list = PyList_Check(merge);
  if (is_list ? PyList_Size(merge) == 2 : PyTuple_Check(merge) && PyTuple_Size(merge) == 2) {
    const auto item = is_list ? PyList_GetItem : PyTuple_GetItem;
    if (PyUnicode_Check(item(merge, 0)) && PyUnicode_Check(item(merge, 1))) {
      return std::pair(utf8(item(merge, 0)), utf8(item(merge, 1)));
    }
  }
  return std::nullopt;
}

// Returns the tokens of a list or a tuple, or none if it is anything else.
std::vector<std::string_view> tuple_parts_of(nb::handle merge) {
  std::vector<std::string_view> parts;
  if (PyList_Check(merge.ptr()) || PyTuple_Check(merge.ptr())) {
    for (const nb::handle part : merge) {
      if (!PyUnicode_Check(part.ptr())) {
        return {};
      }
      parts.push_back(utf8(part));
    }
  }
  return parts;
}

// Returns the size of the merges that start this JSON, or 0 if they are not the usual kind.
size_t measure_merges(nb::handle json) {
  const Borrowed borrowed(json);
  return MergesText(borrowed.bytes()).read([](MergeParts) {});
}

// `listed` is a list, or JSON that `measure_merges` has accepted. model/tuple_table.hpp says how a
// merge of more than two parts is returned.
nb::bytes resolve_merges(nb::handle row, nb::handle listed, std::string_view prefix) {
  const Borrowed borrowed(row);
  core::FieldReader fields(borrowed.bytes());
  const auto vocabulary = core::Vocabulary::read(fields);
  const core::Buffer<uint32_t> slots = core::TokenIndex::build(vocabulary);
  const core::TokenIndex index(vocabulary, slots);
  core::Buffer<core::Merge> merges;
  size_t count = 0;
  const auto refusal = [&](const std::string& cause) {
    return std::invalid_argument("merges[" + std::to_string(count) + "] " + cause);
  };
  const auto id_of = [&](std::string_view token) {
    const uint32_t id = index.find(token);
    if (id == core::kNoId) {
      const std::string shown = nb::repr(to_str(token)).c_str();
      throw refusal("needs the token " + shown + ", which is not in the vocabulary");
    }
    return id;
  };
  std::string joined;
  const auto unprefixed = [&](std::string_view part) {
    return part.substr(std::min(prefix.size(), part.size()));
  };
  const auto add = [&](MergeParts parts) {
    if (!parts) {
      throw refusal("must be a pair of tokens, or a longer list of them");
    }
    const auto [left, right] = *parts;
    joined.assign(left).append(unprefixed(right));
    merges.push({id_of(left), id_of(right), id_of(joined)});
    ++count;
  };
  const auto add_tuple = [&](std::span<const std::string_view> parts) {
    if (parts.size() < 3) {
      return add(std::nullopt);
    }
    joined.assign(parts[0]);
    uint32_t left = id_of(parts[0]);
    for (const std::string_view part : parts.subspan(1)) {
      joined.append(unprefixed(part));
      merges.push({std::exchange(left, core::kNoId), id_of(part), core::kNoId});
    }
    merges[merges.size() - 1].result = id_of(joined);
    ++count;
  };
  if (PyList_Check(listed.ptr())) {
    for (const nb::handle merge : listed) {
      const MergeParts pair = parts_of(merge.ptr());
      pair ? add(pair) : add_tuple(tuple_parts_of(merge));
    }
  } else {
    MergesText(Borrowed(listed).bytes()).read(add);
  }
  return to_bytes(merges);
}

// The row has a vocabulary, an order and ties.
nb::bytes merges_of_ranked_tokens(nb::handle row) {
  const Borrowed borrowed(row);
  core::FieldReader fields(borrowed.bytes());
  const auto vocabulary = core::Vocabulary::read(fields);
  const auto order = fields.array<uint32_t>();
  return to_bytes(core::merges_of_ranked_tokens(vocabulary, order, fields.array<uint8_t>()));
}

}  // namespace

void define_vocabulary(nb::module_& module) {
  module.attr("ID_LIMIT") = core::kIdLimit;
  module.def("pack_tokens", pack_tokens);
  module.def("unpack_tokens", unpack_tokens);
  module.def("measure_merges", measure_merges);
  module.def("resolve_merges", resolve_merges);
  module.def("merges_of_ranked_tokens", merges_of_ranked_tokens);
}

}  // namespace spoke::binding
