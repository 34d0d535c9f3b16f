#include "training/merged_tokens.hpp"

namespace spoke::core {
namespace {

enum Affix { kPrefixed = 1, kSuffixed = 2 };
constexpr uint32_t kDropped = UINT32_MAX;

size_t affixes_at(size_t position, size_t size) {
  return (position > 0) * kPrefixed + (position + 1 == size) * kSuffixed;
}

}  // namespace

MergedTokens::MergedTokens(const MergeSettings& settings) : settings_(settings) {
  for (const std::string& token : settings.tokens) {
    id_of(token);
  }
}

uint32_t MergedTokens::id_of(const std::string& token) {
  uint64_t& known = ids_[token];
  if (known == 0) {
    learned.tokens.push_back(token);
    lengths_.push_back(0);
    known = learned.tokens.size();
  }
  return static_cast<uint32_t>(known - 1);
}

std::vector<MergedTokens::Forms> MergedTokens::find_forms(const Corpus& corpus, bool held_out) {
  std::vector<Forms> forms(corpus.alphabet.size(), {kDropped, kDropped, kDropped, kDropped});
  std::vector<uint8_t> seen(forms.size());
  for (size_t index = 0; index < corpus.word_count(); ++index) {
    const std::span<const uint32_t> word = corpus.word(index);
    for (size_t position = 0; position < word.size(); ++position) {
      seen[word[position]] |= 1 << affixes_at(position, word.size());
    }
  }
  for (size_t letter = 0; letter < forms.size(); ++letter) {
    const std::string& text = corpus.alphabet[letter].text;
    for (size_t affixes = 0; affixes < 4 && ids_[text] > 0; ++affixes) {
      const std::string form = (affixes & kPrefixed ? settings_.prefix : "") + text +
                               (affixes & kSuffixed ? settings_.suffix : "");
      if (seen[letter] >> affixes & 1 && (!held_out || ids_[form] > 0)) {
        forms[letter][affixes] = id_of(form);
        lengths_[forms[letter][affixes]] = 1;
      }
    }
  }
  return forms;
}

uint64_t MergedTokens::add_words(const Corpus& corpus, bool held_out, PairIndex& pairs,
                                 Workers& workers) {
  constexpr size_t kWordsPerStep = 1024;
  const std::vector<Forms> forms = find_forms(corpus, held_out);
  Buffer<uint32_t> tokens;
  uint64_t total = 0;
  for (size_t index = 0; index < corpus.word_count(); ++index) {
    const std::span<const uint32_t> word = corpus.word(index);
    tokens.clear();
    for (size_t position = 0; position < word.size(); ++position) {
      const uint32_t id = forms[word[position]][affixes_at(position, word.size())];
      if (id != kDropped) {
        tokens.push(id);
      }
    }
    if (!held_out || tokens.size() == word.size()) {
      pairs.add_word(tokens, corpus.counts[index]);
      total += tokens.size() * corpus.counts[index];
    }
    if ((index + 1) % kWordsPerStep == 0) {
      workers.advance(kWordsPerStep);
    }
  }
  return total;
}

MergedTokens::Merged MergedTokens::merge(uint32_t left, uint32_t right) {
  const uint32_t id =
      id_of(learned.tokens[left] + learned.tokens[right].substr(settings_.prefix.size()));
  const bool was_in_use = lengths_[id] > 0;
  const std::pair parts(left, right);
  if (!was_in_use) {
    lengths_[id] = lengths_[left] + lengths_[right];
  }
  if (!was_in_use || std::ranges::find(learned.merges, parts) == learned.merges.end()) {
    learned.merges.push_back(parts);
  }
  return {id, was_in_use};
}

}  // namespace spoke::core
