// Packs the tokens of a list, of JSON or of a SentencePiece model as a vocabulary's fields.
#include <nanobind/stl/string_view.h>

#include <cmath>

#include "json_arrays.hpp"
#include "protobuf.hpp"

namespace spoke::binding {
namespace {

class TokenPacker {
 public:
  void add(std::string_view token) {
    bytes_.append(token);
    core::require(bytes_.size() < UINT32_MAX, "the tokens must hold less than 4 GiB");
    offsets_.push(static_cast<uint32_t>(bytes_.size()));
  }

  // Returns the first two fields of a vocabulary, and then the others.
  template <typename... Others>
  nb::tuple finish(Others... others) {
    bytes_.push_copies(core::Vocabulary::kPadding, 0);
    return nb::make_tuple(to_bytes(bytes_), to_bytes(offsets_), others...);
  }

 private:
  core::Buffer<char> bytes_;
  core::Buffer<uint32_t> offsets_ = core::Buffer<uint32_t>(1, 0);
};

// None stands for an unused id.
nb::tuple pack_tokens(const nb::list& tokens) {
  TokenPacker packer;
  for (const nb::handle token : tokens) {
    packer.add(token.is_none() ? "" : utf8(token));
  }
  return packer.finish();
}

// Returns the size of the Unigram vocabulary that starts this JSON, or 0 if it is not a usual one.
size_t measure_scored_tokens(nb::handle json) {
  const Borrowed borrowed(json);
  return JsonArray(borrowed.bytes()).read_scored([](std::string_view, double) {});
}

nb::tuple read_scored_tokens(nb::handle json) {
  TokenPacker packer;
  core::Buffer<double> scores;
  JsonArray(Borrowed(json).bytes()).read_scored([&](std::string_view token, double score) {
    packer.add(token);
    scores.push(score);
  });
  return packer.finish(to_bytes(scores));
}

nb::dict read_message(const nb::bytes& content) {
  nb::dict fields;
  for (MessageReader message({content.c_str(), content.size()}); !message.at_end();) {
    const MessageReader::Field field = message.next();
    fields[nb::int_(field.number)] =
        field.is_integer ? nb::object(nb::int_(field.integer)) : to_bytes(field.bytes);
  }
  return fields;
}

struct Piece {
  explicit Piece(std::string_view content) {
    for (MessageReader message(content); !message.at_end();) {
      const MessageReader::Field field = message.next();
      if (field.number == 1) {
        text = field.bytes;
      } else if (field.number == 2 && field.bytes.size() == sizeof score) {
        score = core::load<float>(field.bytes.data());
      } else if (field.number == 3) {
        kind = field.integer;
      }
    }
    core::require(!text.empty() && kind >= 1 && kind <= 6 && std::isfinite(score),
                  "a piece is empty, or has no type or no finite score");
    core::require(core::is_valid_utf8(text), "a piece is not UTF-8");
  }

  std::string_view text;
  float score = 0;
  uint64_t kind = 1;
};

// Returns a vocabulary's three fields, the scores, and the model's other messages by their number.
nb::tuple read_pieces(const nb::bytes& content) {
  TokenPacker packer;
  core::Buffer<uint8_t> kinds;
  core::Buffer<float> scores;
  std::string specs[6];
  bool has_spec[std::size(specs)] = {};
  for (MessageReader message({content.c_str(), content.size()}); !message.at_end();) {
    if (const MessageReader::Field field = message.next(); field.number == 1) {
      const Piece piece(field.bytes);
      packer.add(piece.text);
      kinds.push(static_cast<uint8_t>(piece.kind));
      scores.push(piece.score);
    } else if (field.number < std::size(specs)) {
      // A message that comes twice is merged, which is to read one after the other.
      specs[field.number] += field.bytes;
      has_spec[field.number] = true;
    }
  }
  nb::dict rest;
  for (size_t number = 0; number < std::size(specs); ++number) {
    if (has_spec[number]) {
      rest[nb::int_(number)] = to_bytes(specs[number]);
    }
  }
  return packer.finish(to_bytes(kinds), to_bytes(scores), rest);
}

}  // namespace

void define_token_lists(nb::module_& module) {
  module.def("pack_tokens", pack_tokens);
  module.def("measure_scored_tokens", measure_scored_tokens);
  module.def("read_scored_tokens", read_scored_tokens);
  module.def("read_score", [](std::string_view number) { return read_score(number).value(); });
  module.def("read_message", read_message);
  module.def("read_pieces", read_pieces);
}

}  // namespace spoke::binding
