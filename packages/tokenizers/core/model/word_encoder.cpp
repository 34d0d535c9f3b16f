#include "model/word_encoder.hpp"

#include <ranges>

namespace spoke::core {
namespace {

constexpr size_t kMostSeeds = 80'000;
// Indents and identifiers are as long as this.
constexpr size_t kLongestUsualWord = 64;
// One huge word must not leave its working memory behind.
constexpr size_t kMostKeptIds = 1 << 18;

bool is_short(std::string_view word) {
  return !word.empty() && word.size() <= WordKey::kLongestShort;
}

// A word that needs an unknown token which the model lacks gets no tokens.
void tokenize_those_known(const Model& model, std::span<NewWord> words, Output& out) {
  try {
    model.tokenize_all(words, out);
  } catch (const NoUnknownToken&) {
    for (NewWord& word : words) {
      word.tokens = {};
      if (words.size() > 1) {
        tokenize_those_known(model, {&word, 1}, out);
      }
    }
  }
}

}  // namespace

// The model need not lead from a token's text back to that token.
Buffer<uint32_t> WordEncoder::find_seeds(const Model& model) {
  Buffer<uint32_t> seeds, candidates, ids;
  Buffer<NewWord> words;
  Output out{.ids = &ids};
  const auto is_whole = [&](uint32_t id) {
    return id < model.is_whole.size() && model.is_whole[id];
  };
  for (uint32_t next = 0;
       next < model.texts.size() && seeds.size() < kMostSeeds && !model.is_random;) {
    candidates.clear();
    words.clear();
    ids.clear();
    for (; next < model.texts.size() && words.size() < kMostNewWords; ++next) {
      if (model.texts.is_text(next) && is_short(model.texts[next])) {
        candidates.push(next);
        words.push_copies(!is_whole(next), {model.texts[next], false, {}});
      }
    }
    tokenize_those_known(model, words, out);
    for (const NewWord* word = words.data(); const uint32_t id : candidates) {
      const Span place = is_whole(id) ? Span{} : word++->tokens;
      const std::span<const uint32_t> tokens(ids.data() + place.begin, place.size());
      if (is_whole(id) || (tokens.size() == 1 && tokens[0] == id)) {
        seeds.push_copies(seeds.size() < kMostSeeds, id);
      } else if (model.splits_own_tokens && !tokens.empty() &&
                 tokens.size() <= WordCache::kInlineIds &&
                 seeds.size() + tokens.size() < kMostSeeds) {
        seeds.push(id | static_cast<uint32_t>(tokens.size()) << WordCache::kSeedCountShift);
        seeds.append(tokens);
      }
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
  // An error may have left some.
  holes_.clear();
  new_words_.clear();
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
  if (!holes_.empty()) {
    fill_holes();
  }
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
      find_or_put_off(*lookup);
      end = ids.room_for(room);
    }
  }
  ids.set_end(end);
  return queue_;
}

[[gnu::noinline]] void WordEncoder::find_or_put_off(const Lookup& lookup) {
  const std::string_view word = text_->of(lookup.word);
  if (const auto cached = cache_.find(lookup.key, word)) {
    return out_->ids->append(*cached);
  }
  uint8_t& index = new_indices_[(lookup.home - cache_.index().slots) % new_indices_.size()];
  if (index >= new_words_.size() || new_keys_[index] != lookup.key ||
      new_words_[index].text != word || model_.is_random) {
    index = static_cast<uint8_t>(new_words_.size());
    new_keys_[index] = lookup.key;
    new_words_.push({word, (lookup.key.high & WordKey::kPart) != 0, {}});
  }
  holes_.push({out_->ids->size(), index});
  if (holes_.size() == kMostHoles || new_words_.size() == kMostNewWords) {
    fill_holes();
  }
}

void WordEncoder::fill_holes() {
  Buffer<uint32_t>& ids = *std::exchange(out_->ids, &new_ids_);
  new_ids_.clear();
  model_.tokenize_all(new_words_, *out_);
  out_->ids = &ids;
  const auto tokens_of = [this](size_t word) {
    const Span tokens = new_words_[word].tokens;
    return std::span(new_ids_.data() + tokens.begin, tokens.size());
  };
  for (size_t word = 0; word < new_words_.size() && !model_.is_random; ++word) {
    if (new_words_[word].text.size() <= WordCache::kLongestWord) {
      cache_.insert(new_keys_[word], new_words_[word].text, tokens_of(word));
    }
  }
  size_t added = 0;
  for (const Hole hole : holes_) {
    added += tokens_of(hole.word).size();
  }
  uint32_t* moved = ids.room_for(added) + added;
  const uint32_t* rest = ids.end();
  ids.set_end(moved);
  for (const Hole hole : holes_ | std::views::reverse) {
    const uint32_t* after = ids.data() + hole.position;
    moved = std::copy_backward(after, std::exchange(rest, after), moved);
    for (const uint32_t id : tokens_of(hole.word) | std::views::reverse) {
      *--moved = id;
    }
  }
  holes_.clear();
  new_words_.clear();
  if (new_ids_.capacity() > kMostKeptIds) {
    new_ids_ = {};
  }
}

}  // namespace spoke::core
