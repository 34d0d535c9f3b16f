#include "training/word_counter.hpp"

namespace spoke::core {
namespace {

constexpr size_t kCountedAtOnce = 64 << 10;

size_t end_of_line(std::string_view text, size_t position) {
  const size_t found = text.find('\n', position);
  return found == text.npos ? text.size() : found + 1;
}

}  // namespace

size_t WordCounter::next_cut(std::string_view text, size_t position) const {
  return may_cut_ ? tokenizer_.cuts.next(text, position) : text.size();
}

Passage WordCounter::take_chunk(Passage& rest) const {
  const size_t end = rest.has_lines ? end_of_line(rest.bytes, kCountedAtOnce) : rest.bytes.size();
  const size_t cut = next_cut(rest.bytes.substr(0, end), kCountedAtOnce);
  Passage chunk = rest;
  chunk.bytes = rest.bytes.substr(0, cut);
  rest.bytes.remove_prefix(cut);
  rest.continues = cut < end;
  return chunk;
}

void WordCounter::count(Passage chunk, Share& share) const {
  const std::function on_added = [&](std::string_view token) {
    share.added_tokens.add(token, chunk.count);
  };
  const std::function on_words = [&](const Text& words) {
    for (const Span piece : words.pieces) {
      share.words.add(words.of(piece), chunk.count);
    }
  };
  while (!chunk.bytes.empty()) {
    const size_t end = chunk.has_lines ? end_of_line(chunk.bytes, 0) : chunk.bytes.size();
    tokenizer_.find_words(chunk.bytes.substr(0, end), std::exchange(chunk.continues, false),
                          share.scratch, on_added, on_words);
    chunk.bytes.remove_prefix(end);
  }
}

void WordCounter::add(std::span<const Passage> passages, Workers& workers) {
  std::vector<Passage> chunks;
  std::vector<size_t> task_starts = {0};
  size_t bytes = 0;
  for (Passage rest : passages) {
    while (!rest.bytes.empty() && rest.count > 0) {
      if (bytes >= kCountedAtOnce) {
        task_starts.push_back(chunks.size());
        bytes = 0;
      }
      chunks.push_back(take_chunk(rest));
      bytes += chunks.back().bytes.size();
    }
  }
  const size_t tasks = task_starts.size();
  task_starts.push_back(chunks.size());
  while (shares_.size() < std::min(workers.threads, tasks)) {
    shares_.emplace_back();
  }
  workers.share(tasks, [&](size_t task, size_t thread) {
    for (size_t index = task_starts[task]; index < task_starts[task + 1]; ++index) {
      count(chunks[index], shares_[thread]);
    }
  });
}

Corpus WordCounter::finish(Workers& workers) {
  Tally words = shares_.empty() ? Tally() : std::exchange(shares_.front().words, {});
  Tally unspellable;
  Buffer<char> bytes;
  for (; !shares_.empty(); shares_.pop_back()) {
    for (const auto [word, count] : shares_.back().words.entries()) {
      words.add(word, count);
      workers.check_now_and_then();
    }
    for (const auto [token, count] : shares_.back().added_tokens.entries()) {
      if (!spells_bytes_) {
        words.add(token, count);
      } else if (const char* end = unspell(token, bytes.room_for(token.size() + 1))) {
        words.add({bytes.data(), static_cast<size_t>(end - bytes.data())}, count);
      } else {
        unspellable.add(token, count);
      }
    }
  }
  return spells_bytes_ ? Corpus(unspellable, words, workers) : Corpus(words, {}, workers);
}

}  // namespace spoke::core
