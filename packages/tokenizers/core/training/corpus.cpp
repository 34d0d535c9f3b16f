#include "training/corpus.hpp"

#include "unicode/characters.hpp"

namespace spoke::core {

Corpus::Corpus(const Tally& words, const Tally& byte_words, Workers& workers) : starts(1, 0) {
  // By code point: first its count, and then its index.
  std::vector<uint64_t> of_code;
  const auto end_word = [&](uint64_t count) {
    const std::span<const uint32_t> codes(&text[starts.back()], text.end());
    require(count <= (INT64_MAX - total) / codes.size(), Tally::kTooMuch);
    total += count * codes.size();
    for (const uint32_t code : codes) {
      if (code >= of_code.size()) {
        of_code.resize(code + 1);
      }
      of_code[code] += count;
    }
    text.push(kEnd);
    // BPE makes up to three pairs for each character, and numbers them in 32 bits.
    require(text.size() < 1 << 30, "the distinct words hold 2**30 characters or more");
    starts.push(static_cast<uint32_t>(text.size()));
    counts.push(count);
    workers.check_now_and_then();
  };
  text.room_for(words.size() + words.key_bytes() + byte_words.size() + byte_words.key_bytes());
  for (const auto [word, count] : words.entries()) {
    for (size_t position = 0; position < word.size();) {
      const Char letter = char_at(word, position);
      text.push(letter.code);
      position += letter.size;
    }
    end_word(count);
  }
  std::array<uint32_t, 256> spellings;
  for (size_t byte = 0; byte < spellings.size(); ++byte) {
    spellings[byte] = spelling_of_byte(static_cast<char>(byte));
  }
  for (const auto [word, count] : byte_words.entries()) {
    for (const char byte : word) {
      text.push(spellings[static_cast<uint8_t>(byte)]);
    }
    end_word(count);
  }
  for (uint32_t code = 0; code < of_code.size(); ++code) {
    if (const uint64_t count = std::exchange(of_code[code], alphabet.size()); count > 0) {
      alphabet.push_back({std::string(Utf8(code).view()), count});
    }
  }
  for (uint32_t& letter : text) {
    letter = letter == kEnd ? kEnd : static_cast<uint32_t>(of_code[letter]);
  }
}

std::string Corpus::spell(std::span<const uint32_t> letters) const {
  std::string spelled;
  for (const uint32_t letter : letters) {
    spelled += alphabet[letter].text;
  }
  return spelled;
}

std::vector<uint32_t> Corpus::most_frequent(size_t limit, uint64_t lowest_count) const {
  std::vector<uint32_t> order;
  for (uint32_t index = 0; index < word_count(); ++index) {
    if (counts[index] >= lowest_count) {
      order.push_back(index);
    }
  }
  const auto comes_first = [this](uint32_t one, uint32_t other) {
    return counts[one] != counts[other]
               ? counts[one] > counts[other]
               : std::ranges::lexicographical_compare(word(one), word(other));
  };
  limit = std::min(limit, order.size());
  std::partial_sort(order.begin(), order.begin() + limit, order.end(), comes_first);
  order.resize(limit);
  return order;
}

}  // namespace spoke::core
