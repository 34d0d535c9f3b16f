#include "model/model.hpp"

namespace spoke::core {

double Output::random() {
  if (random_state == 0) {
    std::random_device device;
    random_state = uint64_t{device()} << 32 | device();
  }
  random_state += kGoldenRatio;
  return static_cast<double>(mix(mix(random_state >> 31, random_state), 0) >> 11) * 0x1p-53;
}

void Model::tokenize_all(std::span<NewWord> words, Output& out) const {
  for (NewWord& word : words) {
    const size_t first = out.ids->size();
    tokenize(word.text, out);
    word.tokens = span_of(first, out.ids->size());
  }
}

uint32_t read_optional_id(FieldReader& fields, const Vocabulary& vocabulary) {
  const uint32_t id = fields.id();
  require(id == kNoId || vocabulary.has(id), "the unknown token is not in the vocabulary");
  return id;
}

std::span<const uint32_t> read_byte_ids(FieldReader& fields, const Vocabulary& vocabulary) {
  const auto ids = fields.array<uint32_t>();
  const auto is_sound = [&](uint32_t id) { return id == kNoId || vocabulary.has(id); };
  require((ids.empty() || ids.size() == 256) && std::ranges::all_of(ids, is_sound),
          "the byte tokens are not in the vocabulary");
  return ids;
}

bool has_byte_tokens(std::span<const uint32_t> byte_ids, std::string_view text) {
  const auto has_token = [&](uint8_t byte) { return byte_ids[byte] != kNoId; };
  return !byte_ids.empty() && std::ranges::all_of(text, has_token);
}

}  // namespace spoke::core
