// The parts of loading a model that touch every token or merge.
#include <nanobind/stl/string_view.h>

#include <bitset>
#include <unordered_map>

#include "json_arrays.hpp"
#include "model/ranked_tokens.hpp"
#include "values.hpp"

namespace spoke::binding {
namespace {

// Holds the row that it points into.
struct BorrowedVocabulary : Borrowed, core::Vocabulary {
  explicit BorrowedVocabulary(nb::handle row) : Borrowed(row), Vocabulary(first_of(bytes())) {}

  static Vocabulary first_of(std::string_view row) {
    core::FieldReader fields(row);
    return read(fields);
  }
};

nb::object unpack_tokens(nb::handle row) {
  const BorrowedVocabulary vocabulary(row);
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
  return JsonArray(borrowed.bytes()).read_merges([](MergeParts) {});
}

// `listed` is a list, or JSON that `measure_merges` has accepted. model/tuple_table.hpp says how a
// merge of more than two parts is returned.
nb::bytes resolve_merges(nb::handle row, nb::handle listed, std::string_view prefix) {
  const BorrowedVocabulary vocabulary(row);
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
    JsonArray(Borrowed(listed).bytes()).read_merges(add);
  }
  return to_bytes(merges);
}

nb::tuple merges_of_scored_tokens(nb::handle row, nb::handle scores) {
  const core::RankedMerges found =
      core::merges_of_scored_tokens(BorrowedVocabulary(row), Borrowed(scores).items<float>());
  return nb::make_tuple(to_bytes(found.merges), to_bytes(found.tied));
}

// kNoId for a token that it lacks. Of two that are alike, the later counts.
nb::object find_tokens(nb::handle row, const nb::list& tokens) {
  const BorrowedVocabulary vocabulary(row);
  std::unordered_map<std::string_view, uint32_t> ids;
  // Few tokens have the size and the last byte of one that is wanted.
  std::bitset<1 << 14> is_likely;
  const auto sign = [](std::string_view token) {
    return token.empty() ? 0 : token.size() % 64 << 8 | static_cast<uint8_t>(token.back());
  };
  for (const nb::handle token : tokens) {
    ids[utf8(token)] = core::kNoId;
    is_likely[sign(utf8(token))] = true;
  }
  for (uint32_t id = 0; id < vocabulary.size(); ++id) {
    if (is_likely[sign(vocabulary[id])] && vocabulary.has(id)) {
      if (const auto found = ids.find(vocabulary[id]); found != ids.end()) {
        found->second = id;
      }
    }
  }
  return make_list(tokens.size(), [&](size_t index) { return nb::int_(ids[utf8(tokens[index])]); });
}

// Of the normal tokens, or 0 if there are none.
double lowest_score(nb::handle row, nb::handle row_of_scores) {
  const BorrowedVocabulary vocabulary(row);
  const Borrowed scores(row_of_scores);
  std::optional<double> lowest;
  for (uint32_t id = 0; id < std::min<size_t>(vocabulary.size(), scores.items<double>().size());
       ++id) {
    if (const double score = scores.items<double>()[id];
        vocabulary.kinds()[id] == core::Kind::kNormal) {
      lowest = std::min(lowest.value_or(score), score);
    }
  }
  return lowest.value_or(0);
}

}  // namespace

void define_vocabulary(nb::module_& module) {
  module.attr("ID_LIMIT") = core::kIdLimit;
  module.def("find_tokens", find_tokens);
  module.def("lowest_score", lowest_score);
  module.def("unpack_tokens", unpack_tokens);
  module.def("measure_merges", measure_merges);
  module.def("resolve_merges", resolve_merges);
  module.def("merges_of_scored_tokens", merges_of_scored_tokens);
}

}  // namespace spoke::binding
