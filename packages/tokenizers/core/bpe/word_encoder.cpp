#include "bpe/word_encoder.hpp"

#include "bpe/merger.hpp"

namespace spoke::core {

inline WordEncoder::Lookup WordEncoder::start_lookup(WordCache::Index index, const char* word,
                                                     size_t size) {
  const WordKey key = WordKey::of_short(word, size);
  const WordCache::Slot* home = index.home(key);
  __builtin_prefetch(home);
  return {key, home};
}

void WordEncoder::encode(const Words& words, Buffer<uint32_t>& ids) {
  out_ = ids.room_for(words.text.size() + kSpareIds);
  const WordCache::Index index = cache_.index();
  const char* block = words.text.data();
  const char* word = block;
  Lookup* tail = queue_;
  for (uint64_t ends : words.ends) {
    for (; ends != 0; ends &= ends - 1) {
      const char* end = block + static_cast<unsigned>(std::countr_zero(ends));
      const size_t size = end - word;
      if (size <= WordKey::kLongestShort) [[likely]] {
        *tail++ = start_lookup(index, word, size);
      } else {
        tail = add_long_word({word, size}, tail);
      }
      word = end;
    }
    tail = drain_if_full(tail);
    block += kBlockSize;
  }
  drain(tail);
  ids.set_end(out_);
}

// Long words, such as clauses of Chinese, seldom repeat. Their pieces that no merge can join do.
[[gnu::noinline]] WordEncoder::Lookup* WordEncoder::add_long_word(std::string_view word,
                                                                  Lookup* tail) {
  const char* piece = word.data();
  const char* const last = &word.back();
  for (const char* pairs = piece; pairs < last; pairs += kBlockSize) {
    uint64_t cuts = 0;
    for (size_t pair = std::min<size_t>(kBlockSize, last - pairs); pair-- > 0;) {
      cuts = 2 * cuts + merges_.never_joined(pairs + pair);
    }
    tail = drain_if_full(tail);
    for (; cuts != 0; cuts &= cuts - 1) {
      const char* end = pairs + static_cast<unsigned>(std::countr_zero(cuts)) + 1;
      tail = add_piece({piece, end}, tail);
      piece = end;
    }
  }
  return drain_if_full(add_piece({piece, last + 1}, tail));
}

inline WordEncoder::Lookup* WordEncoder::add_piece(std::string_view piece, Lookup* tail) {
  if (piece.size() <= WordKey::kLongestShort) [[likely]] {
    *tail = start_lookup(cache_.index(), piece.data(), piece.size());
    return tail + 1;
  }
  tail = drain(tail);
  if (piece.size() <= WordCache::kLongestWord) {
    out_ = find_or_merge(WordKey::of_long(piece), piece, out_);
  } else {
    out_ = merge_word(merges_, piece, out_);
  }
  return tail;
}

inline WordEncoder::Lookup* WordEncoder::drain_if_full(Lookup* tail) {
  return tail >= queue_ + kQueueTarget ? drain(tail) : tail;
}

[[gnu::noinline]] WordEncoder::Lookup* WordEncoder::drain(Lookup* tail) {
  uint32_t* out = out_;
  for (const Lookup* lookup = queue_; lookup != tail; ++lookup) {
    const WordCache::Slot& slot = *lookup->home;
    const uint32_t count = slot.value.count;
    if (slot.key != lookup->key) [[unlikely]] {
      out = find_or_merge(lookup->key, lookup->key.short_word(), out);
      continue;
    }
    if (count <= WordCache::kInlineIds) [[likely]] {
      std::memcpy(out, &slot.value, sizeof slot.value);
    } else {
      cache_.copy_overflow(slot.value, out);
    }
    out += count;
  }
  out_ = out;
  return queue_;
}

[[gnu::noinline]] uint32_t* WordEncoder::find_or_merge(const WordKey& key, std::string_view word,
                                                       uint32_t* out) {
  const std::span<const uint32_t> cached = cache_.find(key, word);
  if (!cached.empty()) {
    return std::ranges::copy(cached, out).out;
  }
  uint32_t* end = merge_word(merges_, word, out);
  cache_.insert(key, word, {out, end});
  return end;
}

}  // namespace spoke::core
