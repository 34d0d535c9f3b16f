#include "model/word_encoder.hpp"

namespace spoke::core {
namespace {

constexpr size_t kMostSeeds = 80'000;
// Indents and identifiers are as long as this.
constexpr size_t kLongestUsualWord = 64;

bool is_short(std::string_view word) {
  return !word.empty() && word.size() <= WordKey::kLongestShort;
}

}  // namespace

// The model need not lead from a token's text back to that token.
Buffer<uint32_t> WordEncoder::find_seeds(const Model& model) {
  Buffer<uint32_t> seeds, ids;
  Output out{.ids = &ids, .scratch = {}};
  for (uint32_t id = 0; id < model.texts.size() && seeds.size() < kMostSeeds; ++id) {
    if (model.is_random || !model.texts.is_text(id) || !is_short(model.texts[id])) {
      continue;
    }
    if (id < model.is_whole.size() && model.is_whole[id]) {
      seeds.push(id);
      continue;
    }
    ids.clear();
    try {
      model.tokenize(model.texts[id], out);
    } catch (const NoUnknownToken&) {
      continue;
    }
    if (ids.size() == 1 && ids[0] == id) {
      seeds.push(id);
    } else if (model.splits_own_tokens && !ids.empty() && ids.size() <= WordCache::kInlineIds &&
               seeds.size() + ids.size() < kMostSeeds) {
      seeds.push(id | static_cast<uint32_t>(ids.size()) << WordCache::kSeedCountShift);
      seeds.append(ids);
    }
  }
  return seeds;
}

void WordEncoder::check_seeds(const Model& model, std::span<const uint32_t> seeds) {
  const auto is_token = [&](uint32_t id) {
    return model.texts.has(id) && is_short(model.texts[id]);
  };
  bool is_sound = seeds.size() <= kMostSeeds;
  uint32_t following = 0;
  for (const uint32_t seed : seeds) {
    if (following > 0) {
      is_sound &= model.texts.has(seed);
      --following;
    } else {
      following = seed >> WordCache::kSeedCountShift;
      is_sound &= following <= WordCache::kInlineIds && is_token(seed & WordCache::kSeedIdMask);
    }
  }
  require(is_sound && following == 0, "the first words of the cache are not tokens");
}

inline WordEncoder::Lookup* WordEncoder::add(Span word, uint64_t tag, Lookup* tail) {
  WordKey key = key_of(*text_, word);
  key.high |= tag;
  *tail = {key, cache_.index().home(key), word};
  __builtin_prefetch(tail->home);
  return ++tail == std::end(queue_) ? drain(tail) : tail;
}

void WordEncoder::encode(const Text& text, Output& out) {
  text_ = &text;
  out_ = &out;
  cache_.grow_if_crowded();
  const WordCache::Index index = cache_.index();
  const char* const bytes = text.bytes.data();
  Lookup* tail = queue_;
  for (const Span word : text.pieces) {
    if (word.size() > WordKey::kLongestShort) [[unlikely]] {
      tail = add_long_word(word, tail);
      continue;
    }
    const WordKey key = WordKey::of_short(bytes + word.begin, word.size());
    const WordCache::Slot* home = index.home(key);
    __builtin_prefetch(home);
    *tail = {key, home, word};
    if (++tail == std::end(queue_)) [[unlikely]] {
      tail = drain(tail);
    }
  }
  drain(tail);
}

// Long words, such as clauses of Chinese, seldom repeat. Their parts that no token joins do.
[[gnu::noinline]] WordEncoder::Lookup* WordEncoder::add_long_word(Span word, Lookup* tail) {
  const std::string_view text = text_->of(word);
  const bool may_repeat = text.size() <= kLongestUsualWord && is_ascii(text.back());
  if (may_repeat || !model_.joins.can_cut(text)) {
    return add(word, 0, tail);
  }
  const uint64_t tag = model_.treats_parts_apart ? WordKey::kPart : 0;
  uint32_t begin = word.begin;
  // Where the cuts fall cannot be predicted, so they are first gathered with no branch.
  uint32_t cuts[kQueueSize];
  size_t count = 0;
  const auto add_parts = [&] {
    for (const uint32_t cut : std::span(cuts, std::exchange(count, 0))) {
      tail = add({std::exchange(begin, cut), cut}, tag, tail);
    }
  };
  model_.joins.for_each_seam(text, [&](size_t position, bool is_cut) {
    cuts[count] = static_cast<uint32_t>(word.begin + position);
    if ((count += is_cut) == std::size(cuts)) {
      add_parts();
    }
  });
  add_parts();
  return add({begin, word.end}, begin == word.begin ? 0 : tag, tail);
}

[[gnu::noinline]] WordEncoder::Lookup* WordEncoder::drain(Lookup* tail) {
  // A cached value is copied whole, whatever its count.
  const size_t room = (tail - queue_) * WordKey::kLongestShort;
  Buffer<uint32_t>& ids = *out_->ids;
  uint32_t* end = ids.room_for(room);
  for (const Lookup* lookup = queue_; lookup != tail; ++lookup) {
    const WordCache::Slot& slot = *lookup->home;
    const uint32_t count = slot.value.count;
    if (slot.key == lookup->key && count <= WordCache::kInlineIds) [[likely]] {
      std::memcpy(end, &slot.value, sizeof slot.value);
      end += count;
    } else if (slot.key == lookup->key && count <= WordKey::kLongestShort) {
      cache_.copy_overflow(slot.value, end);
      end += count;
    } else {
      ids.set_end(end);
      find_or_tokenize(*lookup);
      end = ids.room_for(room);
    }
  }
  ids.set_end(end);
  return queue_;
}

[[gnu::noinline]] void WordEncoder::find_or_tokenize(const Lookup& lookup) {
  const std::string_view word = text_->of(lookup.word);
  Buffer<uint32_t>& ids = *out_->ids;
  if (const auto cached = cache_.find(lookup.key, word)) {
    return ids.append(*cached);
  }
  const size_t first = ids.size();
  if (lookup.key.high & WordKey::kPart) {
    model_.tokenize_part(word, *out_);
  } else {
    model_.tokenize(word, *out_);
  }
  if (word.size() <= WordCache::kLongestWord && !model_.is_random) {
    cache_.insert(lookup.key, word, {ids.data() + first, ids.end()});
  }
}

}  // namespace spoke::core
