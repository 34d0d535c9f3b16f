#include "batch.hpp"

#include <future>
#include <mutex>
#include <system_error>

namespace spoke::core {
namespace {

constexpr size_t kChunkBytes = 16 << 10;
constexpr size_t kTaskBytes = 32 << 10;
// Less than this is encoded before a new thread has its cache ready.
constexpr size_t kFewestBytesPerThread = 128 << 10;

// An id per byte is the usual worst case. Reserving it avoids copies, and touches no memory; but
// Windows would charge a huge text for it.
Buffer<uint32_t> reserve_ids(size_t bytes) {
  constexpr size_t kFullyReserved = 32 << 20;
  Buffer<uint32_t> ids;
  // malloc is quickest up to 1 KB.
  constexpr size_t kFewest = 256;
  ids.room_for(bytes < kFewest / 2 ? kFewest
                                   : std::min(bytes, kFullyReserved + bytes / 2) + kFewest);
  return ids;
}

struct Chunk {
  size_t text;
  size_t begin;
  size_t end;
};

class Batch {
 public:
  Batch(const Tokenizer& tokenizer, std::span<const std::string_view> texts,
        const BatchOptions& options, int64_t* starts)
      : tokenizer_(tokenizer), texts_(texts), options_(options), starts_(starts) {}

  // An empty text has one chunk too.
  template <typename Visit>
  void for_each_chunk(Visit visit) const {
    for (size_t text = 0; text < texts_.size(); ++text) {
      size_t begin = 0;
      do {
        const size_t end = tokenizer_.cuts.next(texts_[text], begin + kChunkBytes);
        visit(Chunk{text, std::exchange(begin, end), end});
      } while (begin < texts_[text].size());
    }
  }

  // A text's start counts from the first of `ids`.
  void encode(Chunk chunk, Workspace& workspace, Buffer<uint32_t>& ids) const {
    const std::string_view text = texts_[chunk.text];
    if (chunk.begin == 0) {
      starts_[chunk.text] = ids.size();
      ids.append(options_.add_special_tokens ? tokenizer_.special_before : Ids());
    }
    tokenizer_.encode(text.substr(chunk.begin, chunk.end - chunk.begin),
                      chunk.begin > 0 || options_.continues, workspace, ids);
    if (chunk.end == text.size() && options_.add_special_tokens) {
      ids.append(tokenizer_.special_after);
    }
  }

  void move_start(Chunk chunk, size_t distance) const {
    if (chunk.begin == 0) {
      starts_[chunk.text] += distance;
    }
  }

  const Engine& engine() const { return tokenizer_.engine; }

 private:
  using Ids = std::span<const uint32_t>;

  const Tokenizer& tokenizer_;
  std::span<const std::string_view> texts_;
  const BatchOptions& options_;
  int64_t* starts_;
};

// Each task has ids of its own. Whichever thread finds the next ones ready appends them, so the
// copying overlaps with the work, and no thread waits.
class Team {
 public:
  Team(const Batch& batch, Buffer<uint32_t>& ids) : batch_(batch), ids_(ids) {
    std::vector<size_t> firsts;
    size_t bytes = kTaskBytes;
    batch.for_each_chunk([&](Chunk chunk) {
      if (bytes >= kTaskBytes) {
        firsts.push_back(chunks_.size());
        bytes = 0;
      }
      bytes += chunk.end - chunk.begin;
      chunks_.push_back(chunk);
    });
    firsts.push_back(chunks_.size());
    tasks_ = std::vector<Task>(firsts.size() - 1);
    for (size_t task = 0; task < tasks_.size(); ++task) {
      tasks_[task].chunks = {chunks_.data() + firsts[task], chunks_.data() + firsts[task + 1]};
    }
  }

  void run(size_t threads) {
    // A future from std::async waits in its destructor, so no thread outlives an exception.
    std::vector<std::future<void>> others;
    try {
      while (others.size() + 1 < std::min(threads, tasks_.size())) {
        others.push_back(std::async(std::launch::async, [this] { work(); }));
      }
    } catch (const std::system_error&) {
      // The system allows no more threads. Those that did start take all the tasks.
    }
    work();
    for (std::future<void>& other : others) {
      other.get();
    }
    append_ready();
  }

 private:
  struct Task {
    std::span<const Chunk> chunks;
    Buffer<uint32_t> ids;
    std::atomic<bool> is_ready = false;
  };

  void work() {
    const Engine::Lease workspace(batch_.engine());
    for (size_t claimed; (claimed = next_task_++) < tasks_.size();) {
      Task& task = tasks_[claimed];
      Buffer<uint32_t> ids = reserve_ids(kTaskBytes / 2);
      for (const Chunk chunk : task.chunks) {
        batch_.encode(chunk, *workspace, ids);
      }
      task.ids = std::move(ids);
      task.is_ready = true;
      if (const std::unique_lock lock(appending_, std::try_to_lock); lock) {
        append_ready();
      }
    }
  }

  void append_ready() {
    for (; appended_ < tasks_.size() && tasks_[appended_].is_ready; ++appended_) {
      Task& task = tasks_[appended_];
      for (const Chunk chunk : task.chunks) {
        batch_.move_start(chunk, ids_.size());
      }
      ids_.append(std::exchange(task.ids, {}));
    }
  }

  const Batch& batch_;
  Buffer<uint32_t>& ids_;
  std::vector<Chunk> chunks_;
  std::vector<Task> tasks_;
  std::atomic<size_t> next_task_ = 0;
  std::mutex appending_;
  size_t appended_ = 0;
};

}  // namespace

Buffer<uint32_t> encode_batch(const Tokenizer& tokenizer, std::span<const std::string_view> texts,
                              const BatchOptions& options, int64_t* starts) {
  size_t bytes = 0;
  for (const std::string_view text : texts) {
    bytes += text.size();
  }
  const Batch batch(tokenizer, texts, options, starts);
  Buffer<uint32_t> ids = reserve_ids(bytes);
  if (const size_t threads = std::min(options.threads, bytes / kFewestBytesPerThread);
      threads > 1) {
    Team(batch, ids).run(threads);
  } else {
    const Engine::Lease workspace(tokenizer.engine);
    batch.for_each_chunk([&](Chunk chunk) { batch.encode(chunk, *workspace, ids); });
  }
  starts[texts.size()] = ids.size();
  return ids;
}

}  // namespace spoke::core
