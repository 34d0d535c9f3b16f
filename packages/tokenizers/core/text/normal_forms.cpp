// NFD, NFKD, NFC and NFKC, by the rules of UAX #15.
#include "text/steps.hpp"

namespace spoke::core {
namespace {

constexpr uint32_t kFirstSyllable = 0xAC00;
constexpr uint32_t kFirstLeading = 0x1100;
constexpr uint32_t kFirstVowel = 0x1161;
constexpr uint32_t kNoTrailing = 0x11A7;
constexpr uint32_t kLeadings = 19;
constexpr uint32_t kVowels = 21;
constexpr uint32_t kTrailings = 28;
constexpr uint32_t kSyllables = kLeadings * kVowels * kTrailings;

struct Part {
  uint32_t code;
  uint16_t combining;
  // As `Rewriter::realign` takes it.
  int32_t change;
};

void decompose(uint32_t code, bool compatible, std::vector<Part>& parts) {
  if (const uint32_t syllable = code - kFirstSyllable; syllable < kSyllables) {
    parts.push_back({kFirstLeading + syllable / kTrailings / kVowels, 0, 0});
    parts.push_back({kFirstVowel + syllable / kTrailings % kVowels, 0, 1});
    if (syllable % kTrailings != 0) {
      parts.push_back({kNoTrailing + syllable % kTrailings, 0, 1});
    }
    return;
  }
  const std::span<const uint32_t> found = decomposition_of(code, compatible);
  int32_t change = 0;
  for (const uint32_t part : found.empty() ? std::span<const uint32_t>(&code, 1) : found) {
    parts.push_back({part, kCombiningClasses[part], std::exchange(change, 1)});
  }
}

void order_marks(std::vector<Part>& parts) {
  const auto is_starter = [](const Part& part) { return part.combining == 0; };
  for (auto first = parts.begin(); first != parts.end();) {
    const auto last = std::find_if(first, parts.end(), is_starter);
    if (last - first > 1) {
      std::ranges::stable_sort(first, last, {}, &Part::combining);
    }
    first = std::find_if_not(last, parts.end(), is_starter);
  }
}

uint32_t compose_pair(uint32_t left, uint32_t right) {
  if (left - kFirstLeading < kLeadings && right - kFirstVowel < kVowels) {
    return kFirstSyllable + ((left - kFirstLeading) * kVowels + right - kFirstVowel) * kTrailings;
  }
  const uint32_t syllable = left - kFirstSyllable;
  if (syllable < kSyllables && syllable % kTrailings == 0) {
    return right - kNoTrailing - 1 < kTrailings - 1 ? left + right - kNoTrailing : 0;
  }
  return composition_of(left, right);
}

void compose(std::vector<Part>& parts) {
  size_t kept = 0;
  Part* starter = nullptr;
  for (const Part part : parts) {
    if (starter && (starter == &parts[kept - 1] || parts[kept - 1].combining < part.combining)) {
      if (const uint32_t code = compose_pair(starter->code, part.code)) {
        *starter = {code, 0, starter->change + part.change - 1};
        continue;
      }
    }
    parts[kept] = part;
    starter = part.combining == 0 ? &parts[kept] : starter;
    ++kept;
  }
  parts.resize(kept);
}

}  // namespace

// Only a run of unstable characters can change, and the one before it by composing with them.
Step normal_form_step(FieldReader& fields) {
  const bool composed = fields.flag();
  return [composed, compatible = fields.flag()](Text& text) {
    std::vector<Part> parts;
    rewrite(text, [&](Rewriter& out) {
      const std::string_view in = out.text;
      size_t position = 0;
      for (size_t found; (found = find_property(in, position, kUnstable)) < in.size();) {
        const size_t begin = std::max(position, found - (found ? char_before(in, found).size : 0));
        out.copy(position, begin);
        parts.clear();
        for (position = begin; position < in.size();) {
          const Char next = char_at(in, position);
          if (position > found && !next.is(kUnstable)) {
            break;
          }
          decompose(next.code, compatible, parts);
          position += next.size;
        }
        order_marks(parts);
        if (composed) {
          compose(parts);
        }
        const size_t mark = out.written();
        text.changes.clear();
        for (const Part& part : parts) {
          out.put(Utf8(part.code).view(), {});
          text.changes.push(part.change);
        }
        if (text.tracked) {
          out.realign(mark, begin);
        }
      }
      out.copy(position, in.size());
    });
  };
}

}  // namespace spoke::core
